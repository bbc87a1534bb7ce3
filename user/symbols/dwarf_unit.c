#include "symbols/dwarf_unit.h"

#include <dwarf.h>
#include <limits.h>
#include <string.h>

#include "base/util.h"
#include "symbols/by_address.h"

#define MAX_NESTING 256
#define MAX_RANGES MIB
#define MAX_FILE_TEXT_BYTES (8 * MIB)
/* libdw takes about 100 bytes for a row, which may be one byte in the file. */
#define MAX_LINE_TABLE_BYTES (4 * MIB)
/* Linkers put the code that they discard at 0 or 1. */
#define LOWEST_CODE 2

void code_ranges__add(struct code_range_vector *ranges, Dwarf_Die *entry, uint32_t owner,
		      size_t *budget)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; *budget && (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;
	     (*budget)--)
		if (start >= LOWEST_CODE && start < end && end - start <= UINT32_MAX)
			vector__append(ranges, (struct code_range){ start, (uint32_t)(end - start),
								    owner });
}

/* An inner scope has a later index than the ones around it. */
static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return a->start != b->start ? u64__compare(a, b)
				    : (a->owner > b->owner) - (a->owner < b->owner);
}

void code_ranges__sort(struct code_range_vector *ranges)
{
	vector__sort(ranges, compare_ranges);
}

uint32_t code_ranges__find(const struct code_range_vector *ranges, uint64_t address)
{
	for (size_t i = by_address__count_up_to(ranges, address); i-- > 0;)
		if (address - ranges->items[i].start < ranges->items[i].size)
			return ranges->items[i].owner;
	return NO_SCOPE;
}

static uint32_t number_of(Dwarf_Die *entry, unsigned int name, uint32_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) ? otherwise
									     : (uint32_t)number;
}

/* Returns the scope that the entry's children are in. */
static uint32_t add_scope(struct dwarf_unit *unit, Dwarf_Die *entry, uint32_t around,
			  size_t *budget)
{
	uint32_t index = (uint32_t)unit->scopes.count;
	size_t ranges_before = unit->ranges.count;
	int tag = dwarf_tag(entry);

	if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
	    vector__reserve(&unit->scopes, 1))
		return around;
	if (tag == DW_TAG_subprogram)
		around = NO_SCOPE;
	else if (around == NO_SCOPE)
		return NO_SCOPE;
	code_ranges__add(&unit->ranges, entry, index, budget);
	/* A call with no code of its own may still have inlined ones that have. */
	if (tag == DW_TAG_subprogram && unit->ranges.count == ranges_before)
		return NO_SCOPE;
	vector__append(&unit->scopes,
		       (struct code_scope){ dwarf_dieoffset(entry), around,
					    number_of(entry, DW_AT_call_file, UINT32_MAX),
					    number_of(entry, DW_AT_call_line, 0) });
	return index;
}

void dwarf_unit__read_scopes(struct dwarf_unit *unit, Dwarf_Die *top)
{
	struct {
		Dwarf_Die entry;
		uint32_t around;
	} path[MAX_NESTING] = { { .around = NO_SCOPE } };
	size_t depth = dwarf_child(top, &path[0].entry) == 0, budget = MAX_RANGES;
	const void *last = top->addr;

	/* Damaged links to siblings could lead to an entry again and again. */
	while (depth && path[depth - 1].entry.addr > last && unit->scopes.count < MAX_RANGES) {
		Dwarf_Die *entry = &path[depth - 1].entry;
		uint32_t inside = add_scope(unit, entry, path[depth - 1].around, &budget);

		last = entry->addr;
		if (depth < MAX_NESTING && dwarf_child(entry, &path[depth].entry) == 0) {
			path[depth++].around = inside;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1].entry, &path[depth - 1].entry))
			depth--;
	}
	code_ranges__sort(&unit->ranges);
}

static void add_files(struct dwarf_unit *unit, Dwarf_Die *top, const char *folder)
{
	size_t count, bytes = 0;
	Dwarf_Files *files;

	if (dwarf_getsrcfiles(top, &files, &count))
		return;
	for (size_t i = 0; i < count && bytes < MAX_FILE_TEXT_BYTES; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL);
		char path[PATH_MAX];

		/* libdw puts the unit's folder in front of some relative names only. */
		if (name && folder && name[0] != '/' && strncmp(name, folder, strlen(folder)) != 0)
			snprintf(path, sizeof(path), "%s/%s", folder, name);
		else
			snprintf(path, sizeof(path), "%s", name ? name : "");
		bytes += strlen(path) + sizeof(name);
		if (vector__append(&unit->files, *path ? arena__strdup(&unit->texts, path) : NULL))
			return;
	}
}

/* Of several rows for an address, the last describes the instruction. */
static void add_row(struct dwarf_unit *unit, Dwarf_Line *line)
{
	struct line_row row = { 0 };
	bool is_end = false;
	Dwarf_Files *files;
	size_t file = 0;
	int number = 0;

	dwarf_lineaddr(line, &row.address);
	dwarf_lineendsequence(line, &is_end);
	if (!is_end && !dwarf_lineno(line, &number) && !dwarf_line_file(line, &files, &file))
		row = (struct line_row){ row.address, (uint32_t)file, (uint32_t)number };
	if (unit->rows.count && vector__last(&unit->rows)->address == row.address)
		unit->rows.count--;
	if (!unit->rows.count || vector__last(&unit->rows)->file != row.file ||
	    vector__last(&unit->rows)->line != row.line)
		vector__append(&unit->rows, row);
}

/* A table begins with its length in 32 bits, or with all ones and then 64. */
static int fill_line_table(struct dwarf_image *image, Dwarf_Die *top)
{
	struct bytes section = dwarf_image__section(image, ".debug_line");
	struct __attribute__((packed)) {
		uint32_t length;
		uint64_t long_length;
	} head;
	Dwarf_Attribute attribute;
	Dwarf_Word at, length;

	if (dwarf_formudata(dwarf_attr(top, DW_AT_stmt_list, &attribute), &at) ||
	    at > section.size || section.size - at < sizeof(head) ||
	    !dwarf_image__fill(image, section.data + at, sizeof(head)))
		return -ENOENT;
	memcpy(&head, section.data + at, sizeof(head));
	length = head.length == UINT32_MAX ? head.long_length : head.length;
	if (length > MAX_LINE_TABLE_BYTES)
		return length < section.size ? -E2BIG : -ENOENT;
	return dwarf_image__fill(image, section.data + at, sizeof(head) + length) ? 0 : -ENOENT;
}

ssize_t dwarf_unit__read_lines(struct dwarf_unit *unit, struct dwarf_image *image, Dwarf_Die *top)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_image__fill_text(
		image, dwarf_formstring(dwarf_attr(top, DW_AT_comp_dir, &attribute)));
	int error = fill_line_table(image, top);
	Dwarf_Lines *lines;
	size_t count;

	if (error || dwarf_getsrclines(top, &lines, &count))
		return error == -E2BIG ? error : 0;
	add_files(unit, top, folder);
	for (size_t i = 0; i < count; i++)
		add_row(unit, dwarf_onesrcline(lines, i));
	return (ssize_t)count;
}

size_t dwarf_unit__memory(const struct dwarf_unit *unit)
{
	return unit->rows.capacity * sizeof(*unit->rows.items) +
	       unit->scopes.capacity * sizeof(*unit->scopes.items) +
	       unit->ranges.capacity * sizeof(*unit->ranges.items) +
	       unit->files.capacity * sizeof(*unit->files.items) + arena__size(&unit->texts);
}

void dwarf_unit__free(struct dwarf_unit *unit)
{
	vector__free(&unit->rows);
	vector__free(&unit->scopes);
	vector__free(&unit->ranges);
	vector__free(&unit->files);
	arena__free(&unit->texts);
}
