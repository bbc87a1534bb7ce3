/* Named ranges of addresses. A zeroed struct is empty. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/vector.h"

struct symbol {
	uint64_t address;
	uint64_t size;	  /* 0 if unknown */
	const char *name; /* NULL for a function that only the unwind tables know */
	bool is_ifunc;
};

struct symbol_table {
	VECTOR(struct symbol) symbols;
	struct arena names;
	size_t bytes;
};

/* Copies the first `length` bytes of `name`. */
int symbol_table__add(struct symbol_table *table, struct symbol symbol, size_t length);

/* Call it before looking up. Of several names for an address, the plainest comes first. */
void symbol_table__sort(struct symbol_table *table);

/* Negative if `a` is the plainer name. */
int symbol_table__compare_names(const char *a, const char *b);

/* The symbol that holds the address, or NULL. One of unknown size reaches to the next. */
const struct symbol *symbol_table__find(const struct symbol_table *table, uint64_t address);

static inline const struct symbol *symbol_table__all(const struct symbol_table *table,
						     size_t *count)
{
	*count = table->symbols.count;
	return table->symbols.items;
}

void symbol_table__free(struct symbol_table *table);
