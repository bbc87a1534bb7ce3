#include "symbols/symbol_table.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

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
	symbol.order = (uint32_t)table->symbols.count;
	table->bytes += sizeof(symbol) + length;
	return vector__append(&table->symbols, symbol);
}

/* By leading underscores, then length: malloc before __libc_malloc, and free before cfree. */
static int compare_plainest(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	size_t a_rank = a->name ? strspn(a->name, "_") : SIZE_MAX;
	size_t b_rank = b->name ? strspn(b->name, "_") : SIZE_MAX;

	if (a->address != b->address)
		return compare(a->address, b->address);
	if (a_rank != b_rank)
		return compare(a_rank, b_rank);
	if (!a->name || !b->name)
		return 0;
	if (strlen(a->name) != strlen(b->name))
		return compare(strlen(a->name), strlen(b->name));
	return strcmp(a->name, b->name);
}

static int compare_newest(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->address != b->address ? compare(a->address, b->address)
					: compare(b->order, a->order);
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

void symbol_table__sort(struct symbol_table *table, bool newest_wins)
{
	vector__sort(&table->symbols, newest_wins ? compare_newest : compare_plainest);
	if (!newest_wins)
		table->symbols.count = drop_repeats(table->symbols.items, table->symbols.count);
}

const struct symbol *symbol_table__find(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high;
	const struct symbol *symbols = symbol_table__all(table, &high), *found;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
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
