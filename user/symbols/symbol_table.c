#include "symbols/symbol_table.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "symbols/by_address.h"

static int compare(uint64_t a, uint64_t b)
{
	if (a == b)
		return 0;
	return a < b ? -1 : 1;
}

int symbol_table__add(struct symbol_table *table, struct symbol symbol, size_t length)
{
	if (symbol.name) {
		char *copy = arena__alloc(&table->names, length + 1);

		if (!copy)
			return -ENOMEM;
		memcpy(copy, symbol.name, length);
		copy[length] = '\0';
		symbol.name = copy;
	}
	table->bytes += sizeof(symbol) + length;
	return vector__append(&table->symbols, symbol);
}

/* By leading underscores, then length: malloc before __libc_malloc, and free before cfree. */
int symbol_table__compare_names(const char *a, const char *b)
{
	if (strspn(a, "_") != strspn(b, "_"))
		return compare(strspn(a, "_"), strspn(b, "_"));
	return strlen(a) != strlen(b) ? compare(strlen(a), strlen(b)) : strcmp(a, b);
}

static int compare_plainest(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return compare(a->address, b->address);
	if (!a->name || !b->name)
		return compare(!a->name, !b->name);
	return symbol_table__compare_names(a->name, b->name);
}

/*
 * A name is often in two of a file's tables. A symbol of unknown size takes that of another at its
 * address, which may be a nameless one from the unwind tables.
 */
static size_t drop_repeats(struct symbol *symbols, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		bool same_place = kept && symbols[kept - 1].address == symbols[i].address;

		for (size_t j = kept; j && symbols[j - 1].address == symbols[i].address; j--)
			if (!symbols[j - 1].size)
				symbols[j - 1].size = symbols[i].size;
		if (!same_place ||
		    (symbols[i].name && strcmp(symbols[i].name, symbols[kept - 1].name) != 0))
			symbols[kept++] = symbols[i];
	}
	return kept;
}

void symbol_table__sort(struct symbol_table *table)
{
	vector__sort(&table->symbols, compare_plainest);
	table->symbols.count = drop_repeats(table->symbols.items, table->symbols.count);
}

const struct symbol *symbol_table__find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbols = table->symbols.items, *found;
	size_t low = by_address__count_up_to(&table->symbols, address);

	if (!low)
		return NULL;
	for (found = &symbols[low - 1]; found > symbols && found[-1].address == found->address;)
		found--;
	return !found->size || address - found->address < found->size ? found : NULL;
}

void symbol_table__free(struct symbol_table *table)
{
	vector__free(&table->symbols);
	arena__free(&table->names);
	table->bytes = 0;
}
