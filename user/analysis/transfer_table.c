#include "analysis/transfer_table.h"

#include <limits.h>

#include "base/text_hash.h"

#define FOLDED_KEY_BYTES (256 * KIB)

static int compare_rows(const void *left, const void *right)
{
	const struct transfer_row *a = *(struct transfer_row *const *)left;
	const struct transfer_row *b = *(struct transfer_row *const *)right;

	if (a->sums.total_ns != b->sums.total_ns)
		return a->sums.total_ns < b->sums.total_ns ? 1 : -1;
	return a->host != b->host ? a->host - b->host : strcmp(a->name, b->name);
}

static bool is_empty(const struct transfer_row *row)
{
	return !row->sums.reads && !row->sums.writes && !row->sums.total_ns;
}

static uint8_t *folded_byte(const struct transfer_table *table, uint64_t key)
{
	return &table->folded_keys[key / CHAR_BIT % FOLDED_KEY_BYTES];
}

static int fold_lighter_half(struct transfer_table *table)
{
	size_t kept = MAX_TRANSFER_ROWS / 2;

	if (!table->folded_keys)
		table->folded_keys = calloc(1, FOLDED_KEY_BYTES);
	if (!table->folded_keys)
		return -ENOMEM;
	vector__sort(&table->rows, compare_rows);
	for (size_t i = kept; i < table->rows.count; i++) {
		struct transfer_row *row = table->rows.items[i];

		if (row->open_calls) {
			table->rows.items[kept++] = row;
			continue;
		}
		if (!is_empty(row)) {
			transfer_sums__add(&table->folded, &row->sums);
			table->folded_rows++;
			*folded_byte(table, row->key) |= 1U << row->key % CHAR_BIT;
		}
		idmap__remove(&table->by_key, row->key);
		free(row);
	}
	table->rows.count = kept;
	table->rows_in_use = kept - MAX_TRANSFER_ROWS / 2;
	return 0;
}

static struct transfer_row *add_row(struct transfer_table *table, uint64_t key, size_t name_size)
{
	struct transfer_row *row;

	if (table->rows.count >= MAX_TRANSFER_ROWS + table->rows_in_use && fold_lighter_half(table))
		return NULL;
	if (vector__reserve(&table->rows, 1))
		return NULL;
	row = idmap__put_new(&table->by_key, key, sizeof(*row) + name_size);
	if (!row)
		return NULL;
	row->key = key;
	row->may_be_partial =
		table->folded_keys && (*folded_byte(table, key) >> key % CHAR_BIT & 1);
	vector__append(&table->rows, row);
	return row;
}

struct transfer_row *transfer_table__need(struct transfer_table *table, uint16_t host,
					  const char *name)
{
	size_t length = strlen(name);
	uint64_t key = text_hash(name, length) + ((uint64_t)host << 48);
	struct transfer_row *row;

	/* Two names with one hash take neighbouring keys. */
	for (; (row = idmap__get(&table->by_key, key)); key++)
		if (row->host == host && strcmp(row->name, name) == 0)
			return row;
	row = add_row(table, key, length + 1);
	if (row) {
		row->host = host;
		memcpy(row->name, name, length + 1);
	}
	return row;
}

void transfer_table__finish(struct transfer_table *table)
{
	size_t kept = 0;

	vector__for_each (&table->rows, row)
		if (!is_empty(*row))
			table->rows.items[kept++] = *row;
	table->rows.count = kept;
	vector__sort(&table->rows, compare_rows);
}

void transfer_table__free(struct transfer_table *table)
{
	idmap__clear(&table->by_key, free);
	vector__free(&table->rows);
	free(table->folded_keys);
}
