#include "analysis/wait_table.h"

#define REST_NAME "(all others)"

static uint64_t key_of(uint16_t host, const struct resource *resource, bool is_idle)
{
	return ((resource->key >> 1) + host) << 1 | is_idle;
}

const struct wait_row *wait_table__find(const struct wait_table *table, uint16_t host,
					const struct resource *resource, bool is_idle)
{
	return idmap__get(&table->by_key, key_of(host, resource, is_idle));
}

static void free_row(struct wait_row *row)
{
	histogram__free(&row->durations);
	free(row->resource);
	free(row);
}

static struct wait_row *find_or_add(struct wait_table *table, uint16_t host,
				    const struct resource *resource, bool is_idle)
{
	uint64_t key = key_of(host, resource, is_idle);
	struct wait_row *row = idmap__get(&table->by_key, key);

	if (row)
		return row;
	row = calloc(1, sizeof(*row));
	if (!row)
		return NULL;
	row->resource = resource__copy(resource);
	row->host = host;
	row->is_idle = is_idle;
	if (!row->resource || vector__reserve(&table->rows, 1) ||
	    idmap__put(&table->by_key, key, row)) {
		free_row(row);
		return NULL;
	}
	vector__append(&table->rows, row);
	return row;
}

static int longest_first(const void *left, const void *right)
{
	const struct wait_row *a = *(struct wait_row *const *)left;
	const struct wait_row *b = *(struct wait_row *const *)right;

	if (a->durations.total != b->durations.total)
		return a->durations.total < b->durations.total ? 1 : -1;
	return (a->resource->key > b->resource->key) - (a->resource->key < b->resource->key);
}

/* Idle pools must not push out what is slow. */
static int most_worth_keeping_first(const void *left, const void *right)
{
	const struct wait_row *a = *(struct wait_row *const *)left;
	const struct wait_row *b = *(struct wait_row *const *)right;

	if (a->is_rest != b->is_rest)
		return b->is_rest - a->is_rest;
	if (wait_row__slow_ns(a) != wait_row__slow_ns(b))
		return wait_row__slow_ns(a) < wait_row__slow_ns(b) ? 1 : -1;
	return longest_first(left, right);
}

/* The rest is of all hosts together, so that it cannot fill the table itself. */
static int fold(struct wait_table *table, struct wait_row *row)
{
	union resource_space space;
	struct wait_row *rest = find_or_add(
		table, 0,
		resource__make(&space, (struct resource){ .kind = row->resource->kind }, REST_NAME),
		row->is_idle);

	if (rest) {
		rest->is_rest = true;
		rest->folded_count += row->durations.count;
		rest->durations.total += row->durations.total;
		rest->durations.max = MAX(rest->durations.max, row->durations.max);
		rest->parked_ns += row->parked_ns;
	}
	table->folded_ns = MAX(table->folded_ns, row->last_end_ns);
	idmap__remove(&table->by_key, key_of(row->host, row->resource, row->is_idle));
	free_row(row);
	return rest ? 0 : -ENOMEM;
}

static int fold_lighter_half(struct wait_table *table)
{
	struct wait_row *lighter[MAX_WAIT_ROWS / 2];
	int error = 0;

	vector__sort(&table->rows, most_worth_keeping_first);
	table->rows.count -= ARRAY_SIZE(lighter);
	memcpy(lighter, table->rows.items + table->rows.count, sizeof(lighter));
	for (size_t i = 0; i < ARRAY_SIZE(lighter); i++)
		error |= fold(table, lighter[i]);
	return error;
}

struct wait_row *wait_table__need(struct wait_table *table, uint16_t host,
				  const struct resource *resource, bool is_idle)
{
	if (table->rows.count >= MAX_WAIT_ROWS && fold_lighter_half(table))
		return NULL;
	return find_or_add(table, host, resource, is_idle);
}

void wait_table__finish(struct wait_table *table)
{
	vector__sort(&table->rows, longest_first);
}

void wait_table__free(struct wait_table *table)
{
	vector__for_each (&table->rows, row)
		free_row(*row);
	vector__free(&table->rows);
	idmap__clear(&table->by_key, NULL);
}
