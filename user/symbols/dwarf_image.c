#include "symbols/dwarf_image.h"

#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "base/util.h"
#include "symbols/packed_section.h"

#define BLOCK_BYTES (4 * KIB)
#define ALIGNMENT (64 * KIB) /* a whole number of pages on any machine */
#define MAX_HELD_BYTES (128 * MIB)
#define MAX_FILLED_BYTES (2 * MIB)
#define MAX_TEXT_BYTES (64 * KIB)
#define NAME_SIZE 24

static const struct section_kind {
	char name[NAME_SIZE];
	bool is_unwind_table, can_wait;
} kinds[] = {
	{ ".debug_frame", .is_unwind_table = true },
	{ ".debug_info", .can_wait = true },
	{ ".debug_line", .can_wait = true },
	{ ".debug_str", .can_wait = true },
	{ .name = ".debug_abbrev" },
	{ .name = ".debug_addr" },
	{ .name = ".debug_line_str" },
	{ .name = ".debug_ranges" },
	{ .name = ".debug_rnglists" },
	{ .name = ".debug_str_offsets" },
};

#define KINDS ARRAY_SIZE(kinds)

/* The start of the ELF file that libdw is shown. */
struct image_head {
	Elf64_Ehdr file;
	Elf64_Shdr none, names, sections[KINDS];
	char texts[1 + KINDS][NAME_SIZE];
};

struct section {
	struct packed_section source;
	uint8_t *bytes;
	bool waits;
	bool *is_filled; /* for each block, once any is */
};

struct dwarf_image {
	struct elf_reader *reader;
	struct section sections[KINDS];
	uint8_t *memory;
	size_t size, held_bytes, filled_bytes;
	Elf *elf;
	Dwarf *dwarf;
};

/* At least one zero follows each section. */
static size_t room_for(size_t size)
{
	return (size / ALIGNMENT + 1) * ALIGNMENT;
}

static void find_sections(struct dwarf_image *image, enum dwarf_content content)
{
	image->size = room_for(sizeof(struct image_head));
	for (size_t i = 0; i < KINDS; i++) {
		struct section *section = &image->sections[i];

		if (kinds[i].is_unwind_table != (content == CONTENT_UNWIND_TABLE) ||
		    !packed_section__find(image->reader, kinds[i].name, &section->source))
			continue;
		section->waits = kinds[i].can_wait && content == CONTENT_SOURCE_ON_DEMAND &&
				 !section->source.compression;
		if (!section->waits)
			image->held_bytes += MIN(section->source.size, MAX_HELD_BYTES + 1);
		image->size += room_for(section->source.size);
	}
}

static bool lay_out(struct dwarf_image *image)
{
	struct image_head *head = (struct image_head *)image->memory;
	size_t at = room_for(sizeof(*head));

	if (!gelf_getehdr(image->reader->elf, &head->file))
		return false;
	head->file.e_phoff = head->file.e_phnum = 0;
	head->file.e_shoff = offsetof(struct image_head, none);
	head->file.e_shentsize = sizeof(Elf64_Shdr);
	head->file.e_shnum = 2 + KINDS;
	head->file.e_shstrndx = 1;
	head->names = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
				    .sh_offset = offsetof(struct image_head, texts),
				    .sh_size = sizeof(head->texts) };
	for (size_t i = 0; i < KINDS; i++) {
		struct section *section = &image->sections[i];

		if (!section->source.size)
			continue;
		memcpy(head->texts[1 + i], kinds[i].name, NAME_SIZE);
		head->sections[i] = (Elf64_Shdr){ .sh_name = (Elf64_Word)(1 + i) * NAME_SIZE,
						  .sh_type = SHT_PROGBITS,
						  .sh_offset = at,
						  .sh_size = section->source.size };
		section->bytes = image->memory + at;
		at += room_for(section->source.size);
		if (!section->waits &&
		    !packed_section__unpack(image->reader, &section->source, section->bytes))
			return false;
	}
	return true;
}

static bool build(struct dwarf_image *image)
{
	void *memory;

	if (image->held_bytes > MAX_HELD_BYTES) {
		log__warn("the DWARF in %s is left unread, since it would take over %llu MiB",
			  image->reader->path, MAX_HELD_BYTES / MIB);
		return false;
	}
	memory = mmap(NULL, image->size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return false;
	image->memory = memory;
	madvise(memory, image->size, MADV_NOHUGEPAGE);
	if (lay_out(image))
		image->elf = elf_memory(memory, image->size);
	return image->elf;
}

struct dwarf_image *dwarf_image__create(struct elf_reader *reader, enum dwarf_content content)
{
	struct dwarf_image *image = calloc(1, sizeof(*image));

	if (!image)
		return NULL;
	image->reader = reader;
	find_sections(image, content);
	if (build(image) && dwarf_image__dwarf(image))
		return image;
	dwarf_image__destroy(image);
	return NULL;
}

void dwarf_image__destroy(struct dwarf_image *image)
{
	if (!image)
		return;
	dwarf_end(image->dwarf);
	elf_end(image->elf);
	if (image->memory)
		munmap(image->memory, image->size);
	for (size_t i = 0; i < KINDS; i++)
		free(image->sections[i].is_filled);
	free(image);
}

/* From elfutils 0.189, libdw looks back from the end of .debug_str for a NUL, and finds one. */
Dwarf *dwarf_image__dwarf(struct dwarf_image *image)
{
	if (!image->dwarf)
		image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	return image->dwarf;
}

void dwarf_image__restart(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	image->dwarf = NULL;
}

struct bytes dwarf_image__section(const struct dwarf_image *image, const char *name)
{
	for (size_t i = 0; i < KINDS; i++)
		if (strcmp(kinds[i].name, name) == 0)
			return (struct bytes){ image->sections[i].bytes,
					       image->sections[i].source.size };
	return (struct bytes){ 0 };
}

static bool fill_section(struct dwarf_image *image, struct section *section, size_t from, size_t to)
{
	size_t size = section->source.size;

	if (!section->is_filled)
		section->is_filled = calloc(size / BLOCK_BYTES + 1, sizeof(bool));
	if (!section->is_filled)
		return false;
	for (size_t first = from / BLOCK_BYTES, end; first * BLOCK_BYTES < to; first = end + 1) {
		size_t start = first * BLOCK_BYTES;

		for (end = first; end * BLOCK_BYTES < to && !section->is_filled[end];)
			end++;
		if (end == first)
			continue;
		image->filled_bytes += (end - first) * BLOCK_BYTES;
		if (!elf_reader__read(image->reader, section->source.offset + start,
				      section->bytes + start, MIN(end * BLOCK_BYTES, size) - start))
			return false;
		memset(&section->is_filled[first], true, end - first);
	}
	return true;
}

bool dwarf_image__fill(struct dwarf_image *image, const void *place, size_t size)
{
	for (struct section *section = image->sections; section < image->sections + KINDS;
	     section++) {
		size_t from = (uintptr_t)place - (uintptr_t)section->bytes;

		if (section->waits && from < section->source.size)
			return fill_section(image, section, from,
					    from + MIN(size, section->source.size - from));
	}
	return true;
}

const char *dwarf_image__fill_text(struct dwarf_image *image, const char *text)
{
	for (size_t size = BLOCK_BYTES / 16; text && size <= MAX_TEXT_BYTES; size *= 16) {
		if (!dwarf_image__fill(image, text, size))
			return NULL;
		if (strnlen(text, size) < size)
			return *text ? text : NULL;
	}
	return NULL;
}

void dwarf_image__trim(struct dwarf_image *image)
{
	if (image->filled_bytes <= MAX_FILLED_BYTES)
		return;
	for (struct section *section = image->sections; section < image->sections + KINDS;
	     section++) {
		if (!section->is_filled)
			continue;
		madvise(section->bytes, room_for(section->source.size), MADV_DONTNEED);
		free(section->is_filled);
		section->is_filled = NULL;
	}
	image->filled_bytes = 0;
}

size_t dwarf_image__memory(const struct dwarf_image *image)
{
	return image ? image->held_bytes + image->filled_bytes : 0;
}
