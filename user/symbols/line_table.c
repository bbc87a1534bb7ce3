/*
 * libdw reads the header. The rows are decoded here, since it would take 100 bytes for each, and
 * one unit may hold a whole program: 50 MiB for a Python interpreter.
 */
#include "symbols/line_table.h"

#include <dwarf.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "symbols/by_address.h"
#include "symbols/scope_table.h"

#define MAX_TABLE_BYTES (64 * MIB)
#define MAX_HEADER_BYTES (256 * KIB)
#define MAX_ROWS (2 * MIB)
#define MAX_FILE_TEXT_BYTES (8 * MIB)

/* Past its end it gives zeros. */
struct cursor {
	const uint8_t *at, *end;
};

struct program {
	size_t offset_size;
	const uint8_t *version; /* the first field that the table's length counts */
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts; /* from opcode 1 */
	struct cursor code;
	struct line_row row;
	size_t sequence_start; /* among the rows */
};

static struct cursor take_bytes(struct cursor *cursor, uint64_t size)
{
	struct cursor part = { cursor->at,
			       cursor->at + MIN(size, (size_t)(cursor->end - cursor->at)) };

	cursor->at = part.end;
	return part;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size && cursor->at < cursor->end; i++)
		number |= (uint64_t)*cursor->at++ << 8 * i;
	return number;
}

static uint64_t take_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t number = 0, byte = 0x80;
	int shift = 0;

	for (; (byte & 0x80) && shift < 64; shift += 7) {
		byte = take_number(cursor, 1);
		number |= (byte & 0x7f) << shift;
	}
	return is_signed && (byte & 0x40) && shift < 64 ? number | UINT64_MAX << shift : number;
}

static int read_header(struct dwarf_image *image, struct cursor rest, struct program *program)
{
	uint64_t length, version;
	struct cursor header;

	if (!dwarf_image__fill(image, rest.at, sizeof(uint32_t) + sizeof(uint64_t)))
		return -ENOENT;
	length = take_number(&rest, sizeof(uint32_t));
	program->offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
	if (length == UINT32_MAX)
		length = take_number(&rest, sizeof(uint64_t));
	if (length > (size_t)(rest.end - rest.at))
		return -ENOENT;
	if (length > MAX_TABLE_BYTES)
		return -E2BIG;
	if (!dwarf_image__fill(image, rest.at, length))
		return -ENOENT;
	program->version = rest.at;
	program->code = take_bytes(&rest, length);
	version = take_number(&program->code, 2);
	take_bytes(&program->code, version >= 5 ? 2 : 0); /* sizes of an address and a segment */
	length = take_number(&program->code, program->offset_size);
	header = take_bytes(&program->code, length);
	program->instruction_size = (uint8_t)take_number(&header, 1);
	take_bytes(&header, version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
	program->line_base = (int8_t)take_number(&header, 1);
	program->line_range = (uint8_t)take_number(&header, 1);
	program->opcode_base = (uint8_t)take_number(&header, 1);
	program->operand_counts = header.at;
	if (!program->line_range || header.end - header.at < program->opcode_base)
		return -ENOENT;
	return length > MAX_HEADER_BYTES ? -E2BIG : 0;
}

/* For this one call the table's length is made to end with its header. */
static size_t read_files(const struct program *program, Dwarf_Die *top, Dwarf_Files **files)
{
	uint8_t *field = (uint8_t *)program->version - program->offset_size;
	uint64_t whole, short_length = (uint64_t)(program->code.at - program->version);
	size_t count;

	memcpy(&whole, field, program->offset_size);
	memcpy(field, &short_length, program->offset_size);
	if (dwarf_getsrcfiles(top, files, &count))
		count = 0;
	memcpy(field, &whole, program->offset_size);
	return count;
}

static void add_files(struct line_table *table, Dwarf_Files *files, size_t count,
		      const char *folder)
{
	for (size_t i = 0, bytes = 0; i < count && bytes < MAX_FILE_TEXT_BYTES; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL);
		char path[PATH_MAX];

		/* libdw puts the unit's folder in front of some relative names only. */
		if (name && folder && name[0] != '/' && !text__starts_with(name, folder))
			snprintf(path, sizeof(path), "%s/%s", folder, name);
		else
			snprintf(path, sizeof(path), "%s", name ? name : "");
		bytes += strlen(path) + sizeof(name);
		if (vector__append(&table->files,
				   *path ? arena__strdup(&table->texts, path) : NULL))
			return;
	}
}

/* Of several rows for an address, the last describes the instruction. */
static void add_row(struct line_table *table, const struct program *program)
{
	const struct line_row *row = &program->row;

	if (table->rows.count > program->sequence_start &&
	    vector__last(&table->rows)->address == row->address)
		table->rows.count--;
	if (table->rows.count == program->sequence_start ||
	    vector__last(&table->rows)->file != row->file ||
	    vector__last(&table->rows)->line != row->line)
		vector__append(&table->rows, *row);
}

static void begin_sequence(const struct line_table *table, struct program *program)
{
	program->row = (struct line_row){ .file = 1, .line = 1 };
	program->sequence_start = table->rows.count;
}

static void run_extended(struct line_table *table, struct program *program)
{
	struct cursor operation = take_bytes(&program->code, take_leb128(&program->code, false));
	uint64_t opcode = take_number(&operation, 1);

	if (opcode == DW_LNE_set_address)
		program->row.address = take_number(&operation, sizeof(uint64_t));
	if (opcode != DW_LNE_end_sequence)
		return;
	program->row.line = 0;
	add_row(table, program);
	if (table->rows.count > program->sequence_start &&
	    is_discarded(table->rows.items[program->sequence_start].address))
		table->rows.count = program->sequence_start;
	begin_sequence(table, program);
}

static uint64_t address_step(const struct program *program, uint8_t special_opcode)
{
	return (uint64_t)((special_opcode - program->opcode_base) / program->line_range) *
	       program->instruction_size;
}

static void run_operation(struct line_table *table, struct program *program)
{
	struct cursor *code = &program->code;
	uint8_t opcode = (uint8_t)take_number(code, 1);
	struct line_row *row = &program->row;

	if (opcode >= program->opcode_base) {
		row->address += address_step(program, opcode);
		row->line += (uint32_t)(program->line_base +
					(opcode - program->opcode_base) % program->line_range);
		add_row(table, program);
	} else if (!opcode) {
		run_extended(table, program);
	} else if (opcode == DW_LNS_copy) {
		add_row(table, program);
	} else if (opcode == DW_LNS_advance_pc) {
		row->address += take_leb128(code, false) * program->instruction_size;
	} else if (opcode == DW_LNS_const_add_pc) {
		row->address += address_step(program, UINT8_MAX);
	} else if (opcode == DW_LNS_fixed_advance_pc) {
		row->address += take_number(code, sizeof(uint16_t));
	} else if (opcode == DW_LNS_advance_line) {
		row->line += (uint32_t)take_leb128(code, true);
	} else if (opcode == DW_LNS_set_file) {
		row->file = (uint32_t)take_leb128(code, false);
	} else {
		for (int i = 0; i < program->operand_counts[opcode - 1]; i++)
			take_leb128(code, false);
	}
}

/* One sequence may end where another begins. */
static int compare_rows(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	return a->address != b->address ? u64__compare(a, b) : !b->line - !a->line;
}

int line_table__read(struct line_table *table, struct dwarf_image *image, Dwarf_Die *top)
{
	struct bytes section = dwarf_image__section(image, ".debug_line");
	Dwarf_Attribute attribute;
	const char *folder = dwarf_image__fill_text(
		image, dwarf_formstring(dwarf_attr(top, DW_AT_comp_dir, &attribute)));
	struct program program;
	Dwarf_Files *files;
	size_t file_count;
	Dwarf_Word at;
	int error;

	if (dwarf_formudata(dwarf_attr(top, DW_AT_stmt_list, &attribute), &at) ||
	    at >= section.size)
		return 0;
	error = read_header(
		image, (struct cursor){ section.data + at, section.data + section.size }, &program);
	if (error)
		return error == -E2BIG ? error : 0;
	file_count = read_files(&program, top, &files);
	add_files(table, files, file_count, folder);
	begin_sequence(table, &program);
	while (program.code.at < program.code.end && table->rows.count < MAX_ROWS)
		run_operation(table, &program);
	if (program.code.at < program.code.end) {
		vector__free(&table->rows);
		return -E2BIG;
	}
	table->rows.count = program.sequence_start;
	vector__sort(&table->rows, compare_rows);
	return 0;
}

struct source_frame line_table__place(const struct line_table *table, uint32_t file, uint32_t line)
{
	if (!line || file >= table->files.count || !table->files.items[file])
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = strdup(table->files.items[file]), .line = line };
}

struct source_frame line_table__place_at(const struct line_table *table, uint64_t address)
{
	size_t count = by_address__count_up_to(&table->rows, address);

	if (!count)
		return (struct source_frame){ 0 };
	return line_table__place(table, table->rows.items[count - 1].file,
				 table->rows.items[count - 1].line);
}

size_t line_table__memory(const struct line_table *table)
{
	return table->rows.capacity * sizeof(*table->rows.items) +
	       table->files.capacity * sizeof(*table->files.items) + arena__size(&table->texts);
}

void line_table__free(struct line_table *table)
{
	vector__free(&table->rows);
	vector__free(&table->files);
	arena__free(&table->texts);
}
