#include "symbols/elf_reader.h"

#include <string.h>

#include "base/proc.h"
#include "base/util.h"
#include "symbols/elf_sections.h"

#define MAX_COPIED_BYTES (64 * MIB)
#define USUAL_TEXT_BYTES 256
#define MAX_TEXT_BYTES (64 * KIB)

static bool read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
	return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* On FUSE each opening takes a child process (base/rehearsal.h), so a small file is kept. */
static void open_file(struct elf_reader *reader)
{
	void *copy;

	if (!reader->is_on_fuse) {
		reader->fd = proc__reopen(reader->place);
		return;
	}
	reader->fd = proc__open_found(reader->place, reader->root, reader->path);
	copy = reader->size <= MAX_COPIED_BYTES ? buffer__reserve(&reader->content, reader->size)
						: NULL;
	if (copy && read_at(reader->fd, 0, copy, reader->size))
		reader->content.size = reader->size;
}

bool elf_reader__read(struct elf_reader *reader, uint64_t offset, void *bytes, size_t size)
{
	if (offset > reader->size || size > reader->size - offset)
		return false;
	if (!reader->content.size && reader->fd < 0)
		open_file(reader);
	if (!reader->content.size)
		return read_at(reader->fd, offset, bytes, size);
	memcpy(bytes, reader->content.data + offset, size);
	return true;
}

uint64_t elf_reader__offset_of(const struct elf_reader *reader, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(reader->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return segment.p_offset + address - segment.p_vaddr;
	return 0;
}

bool elf_reader__holds(const struct elf_reader *reader, const GElf_Shdr *header)
{
	return header->sh_type != SHT_NOBITS && header->sh_size &&
	       header->sh_offset <= reader->size &&
	       header->sh_size <= reader->size - header->sh_offset;
}

bool elf_reader__find(const struct elf_reader *reader, const char *name, GElf_Shdr *header)
{
	return elf_sections__find(reader->elf, name, header) && elf_reader__holds(reader, header);
}

uint8_t *elf_reader__load(struct elf_reader *reader, const GElf_Shdr *header, size_t limit)
{
	uint8_t *bytes = header->sh_size <= limit ? malloc(header->sh_size + 1) : NULL;

	if (bytes && elf_reader__read(reader, header->sh_offset, bytes, header->sh_size)) {
		bytes[header->sh_size] = '\0';
		return bytes;
	}
	free(bytes);
	return NULL;
}

char *elf_reader__text(struct elf_reader *reader, const GElf_Shdr *strings, uint64_t offset)
{
	for (size_t wanted = USUAL_TEXT_BYTES;
	     offset < strings->sh_size && wanted <= MAX_TEXT_BYTES; wanted *= 16) {
		size_t size = MIN(wanted, strings->sh_size - offset);
		char *text = malloc(size);

		if (text && elf_reader__read(reader, strings->sh_offset + offset, text, size) &&
		    memchr(text, '\0', size))
			return text;
		free(text);
	}
	return NULL;
}

void elf_reader__rest(struct elf_reader *reader)
{
	close_fd(&reader->fd);
}

void elf_reader__free(struct elf_reader *reader)
{
	elf_reader__rest(reader);
	buffer__free(&reader->content);
}
