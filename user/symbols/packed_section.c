#include "symbols/packed_section.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/util.h"

/* ELFCOMPRESS_ZSTD, which older C libraries lack. */
#define COMPRESSED_BY_ZSTD 2
#define MAX_SIZE (1024 * GIB)

static bool find_old_style(struct elf_reader *reader, const char *name,
			   struct packed_section *section)
{
	struct __attribute__((packed)) {
		char magic[4];
		uint64_t size; /* big-endian */
	} head;
	char old_name[32];
	GElf_Shdr header;

	snprintf(old_name, sizeof(old_name), ".z%s", name + 1);
	if (!elf_reader__find(reader, old_name, &header) || header.sh_size < sizeof(head) ||
	    !elf_reader__read(reader, header.sh_offset, &head, sizeof(head)) ||
	    be64toh(head.size) > MAX_SIZE)
		return false;
	*section = (struct packed_section){ header.sh_offset + sizeof(head),
					    header.sh_size - sizeof(head), be64toh(head.size),
					    ELFCOMPRESS_ZLIB };
	return section->size;
}

bool packed_section__find(struct elf_reader *reader, const char *name,
			  struct packed_section *section)
{
	GElf_Shdr header;
	Elf64_Chdr head;

	if (gelf_getclass(reader->elf) != ELFCLASS64)
		return false;
	if (!elf_reader__find(reader, name, &header))
		return find_old_style(reader, name, section);
	if (!(header.sh_flags & SHF_COMPRESSED)) {
		*section = (struct packed_section){ header.sh_offset, header.sh_size,
						    header.sh_size, 0 };
		return true;
	}
	if (header.sh_size < sizeof(head) ||
	    !elf_reader__read(reader, header.sh_offset, &head, sizeof(head)) || !head.ch_type ||
	    head.ch_size > MAX_SIZE)
		return false;
	*section = (struct packed_section){ header.sh_offset + sizeof(head),
					    header.sh_size - sizeof(head), head.ch_size,
					    head.ch_type };
	return section->size;
}

bool packed_section__unpack(struct elf_reader *reader, const struct packed_section *section,
			    uint8_t *bytes)
{
	GElf_Shdr stored = { .sh_offset = section->offset, .sh_size = section->stored_size };
	AUTO_FREE uint8_t *packed = NULL;
	uLongf size = section->size;

	if (!section->compression)
		return elf_reader__read(reader, section->offset, bytes, section->size);
	packed = elf_reader__load(reader, &stored, ZSTD_compressBound(section->size));
	if (!packed)
		return false;
	if (section->compression == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(bytes, size, packed, section->stored_size) == size;
	return section->compression == ELFCOMPRESS_ZLIB &&
	       uncompress(bytes, &size, packed, section->stored_size) == Z_OK &&
	       size == section->size;
}
