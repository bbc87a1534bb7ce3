#include "symbols/eh_frame.h"

#include <dwarf.h>
#include <string.h>

#include "base/util.h"

#define MAX_ENTRY_BYTES MIB
#define ROWS_PER_READ 512
#define SECTION_NAMES "\0.eh_frame"

/* Both are counted from the start of the index. */
struct row {
	int32_t function, entry;
};

struct index {
	uint64_t address;
	uint64_t rows, count; /* where they are in the file, and how many */
};

/* A function's entry (FDE) points back to one that it has in common with others (CIE). */
struct entry_head {
	uint32_t length;   /* of what follows this field */
	uint32_t distance; /* from this field back to the common entry */
};

/* libdw reads whole sections, so it is shown a file whose section has just those two entries. */
struct small_file {
	Elf64_Ehdr file;
	Elf64_Shdr none, names, table;
	char texts[16];
	uint8_t entries[];
};

static bool find_index(struct elf_reader *reader, struct index *index)
{
	struct {
		uint8_t version, pointer_encoding, count_encoding, row_encoding;
		uint32_t pointer, count;
	} head;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(reader->elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		if (!elf_reader__read(reader, segment.p_offset, &head, sizeof(head)))
			return false;
		*index = (struct index){ segment.p_vaddr, segment.p_offset + sizeof(head),
					 head.count };
		return head.pointer_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
		       head.count_encoding == DW_EH_PE_udata4 &&
		       head.row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
	}
	return false;
}

bool eh_frame__has_index(struct elf_reader *reader)
{
	struct index index;

	return find_index(reader, &index);
}

static uint64_t address_in(const struct index *index, int32_t distance)
{
	return index->address + (uint64_t)(int64_t)distance;
}

/* It halves the rows until one read can hold them. */
static bool find_row(struct elf_reader *reader, uint64_t address, struct index *index,
		     struct row *found)
{
	struct row rows[ROWS_PER_READ];
	uint64_t low = 0, count;

	if (!find_index(reader, index))
		return false;
	for (count = index->count; count > ROWS_PER_READ; count -= count / 2) {
		if (!elf_reader__read(reader, index->rows + (low + count / 2) * sizeof(*rows), rows,
				      sizeof(*rows)))
			return false;
		if (address_in(index, rows->function) <= address)
			low += count / 2;
	}
	if (!elf_reader__read(reader, index->rows + low * sizeof(*rows), rows,
			      count * sizeof(*rows)))
		return false;
	while (count && address_in(index, rows[count - 1].function) > address)
		count--;
	if (count)
		*found = rows[count - 1];
	return count;
}

uint64_t eh_frame__function_start(struct elf_reader *reader, uint64_t address)
{
	struct index index;
	struct row row;

	return find_row(reader, address, &index, &row) ? address_in(&index, row.function) : 0;
}

/* Gives the entry's whole size, or 0. */
static size_t read_head(struct elf_reader *reader, uint64_t offset, struct entry_head *head)
{
	if (!elf_reader__read(reader, offset, head, sizeof(*head)) ||
	    head->length < sizeof(head->distance) || head->length > MAX_ENTRY_BYTES)
		return 0;
	return sizeof(head->length) + head->length;
}

static void describe_file(struct small_file *small, uint64_t address, size_t size)
{
	small->file.e_phoff = small->file.e_phnum = 0;
	small->file.e_shoff = offsetof(struct small_file, none);
	small->file.e_shentsize = sizeof(Elf64_Shdr);
	small->file.e_shnum = 3;
	small->file.e_shstrndx = 1;
	memcpy(small->texts, SECTION_NAMES, sizeof(SECTION_NAMES));
	small->names = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
				     .sh_offset = offsetof(struct small_file, texts),
				     .sh_size = sizeof(small->texts) };
	small->table = (Elf64_Shdr){ .sh_name = 1,
				     .sh_type = SHT_PROGBITS,
				     .sh_addr = address,
				     .sh_offset = sizeof(*small),
				     .sh_size = size };
}

/* The function's entry keeps its address, since it finds its code from there. */
static struct small_file *read_entries(struct elf_reader *reader, uint64_t address)
{
	uint64_t offset = elf_reader__offset_of(reader, address), common_offset;
	struct entry_head head, common;
	size_t size = read_head(reader, offset, &head), common_size;
	struct small_file *small;

	if (!offset || !size)
		return NULL;
	common_offset = offset + sizeof(head.length) - head.distance;
	common_size = read_head(reader, common_offset, &common);
	small = common_size ? calloc(1, sizeof(*small) + common_size + size + KIB) : NULL;
	if (!small || !gelf_getehdr(reader->elf, &small->file) ||
	    !elf_reader__read(reader, common_offset, small->entries, common_size) ||
	    !elf_reader__read(reader, offset, small->entries + common_size, size)) {
		free(small);
		return NULL;
	}
	head.distance = (uint32_t)(common_size + sizeof(head.length));
	memcpy(small->entries + common_size, &head, sizeof(head));
	describe_file(small, address - common_size, common_size + size);
	return small;
}

struct unwind_rule eh_frame__rule(struct elf_reader *reader, uint64_t address)
{
	AUTO_FREE struct small_file *small = NULL;
	struct unwind_rule rule;
	struct index index;
	Dwarf_CFI *table;
	struct row row;
	Elf *elf;

	if (find_row(reader, address, &index, &row))
		small = read_entries(reader, address_in(&index, row.entry));
	if (!small)
		return (struct unwind_rule){ 0 };
	elf = elf_memory((char *)small, sizeof(*small) + small->table.sh_size);
	table = dwarf_getcfi_elf(elf);
	rule = unwind_rule__from_table(table, address);
	dwarf_cfi_end(table);
	elf_end(elf);
	return rule;
}
