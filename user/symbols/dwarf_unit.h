/* What stacks need of one compilation unit, in far less memory than libdw takes for it. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "symbols/dwarf_image.h"

#define NO_SCOPE UINT32_MAX

/* It holds up to the next row's address. */
struct line_row {
	uint64_t address;
	uint32_t file, line; /* the line is 0 where there is none */
};

/* A function, or one place where a function was inlined. */
struct code_scope {
	Dwarf_Off entry;
	uint32_t caller; /* the scope that it was inlined into, or NO_SCOPE */
	uint32_t call_file, call_line;
};

struct code_range {
	uint64_t start;
	uint32_t size;
	uint32_t owner; /* an index, of a scope or a unit */
};

DEFINE_VECTOR(code_range_vector, struct code_range);

/* A zeroed struct is empty. */
struct dwarf_unit {
	VECTOR(struct line_row) rows;
	VECTOR(struct code_scope) scopes;
	struct code_range_vector ranges;
	VECTOR(const char *) files;
	struct arena texts;
};

/* Appends the code of an entry. Each range takes one from `budget`, and it stops at 0. */
void code_ranges__add(struct code_range_vector *ranges, Dwarf_Die *entry, uint32_t owner,
		      size_t *budget);
void code_ranges__sort(struct code_range_vector *ranges);

/* The owner of the innermost range that holds the address, or NO_SCOPE. */
uint32_t code_ranges__find(const struct code_range_vector *ranges, uint64_t address);

/* These take what can be read of a unit that is filled in. */
void dwarf_unit__read_scopes(struct dwarf_unit *unit, Dwarf_Die *top);

/* Gives the number of rows that libdw now holds for it, or -E2BIG. */
ssize_t dwarf_unit__read_lines(struct dwarf_unit *unit, struct dwarf_image *image, Dwarf_Die *top);

size_t dwarf_unit__memory(const struct dwarf_unit *unit);
void dwarf_unit__free(struct dwarf_unit *unit);
