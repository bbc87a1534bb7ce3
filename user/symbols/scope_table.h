/* Where a compilation unit's functions are, and those inlined into them. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/vector.h"

#define NO_SCOPE UINT32_MAX

/* Linkers put the code that they discard at 0, 1, -1 or -2. */
static inline bool is_discarded(uint64_t address)
{
	return address <= 1 || address >= UINT64_MAX - 1;
}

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
struct scope_table {
	VECTOR(struct code_scope) scopes;
	struct code_range_vector ranges;
};

/* Appends the code of an entry. Each range takes one from `budget`, and it stops at 0. */
void code_ranges__add(struct code_range_vector *ranges, Dwarf_Die *entry, uint32_t owner,
		      size_t *budget);
void code_ranges__sort(struct code_range_vector *ranges);

/* The owner of the innermost range that holds the address, or NO_SCOPE. */
uint32_t code_ranges__find(const struct code_range_vector *ranges, uint64_t address);

/* Takes what can be read of a unit that is filled in. */
void scope_table__read(struct scope_table *table, Dwarf_Die *top);

size_t scope_table__memory(const struct scope_table *table);
void scope_table__free(struct scope_table *table);
