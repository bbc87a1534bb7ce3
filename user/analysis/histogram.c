#include "analysis/histogram.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

#define COLUMN_BITS 6
#define COLUMNS (1U << COLUMN_BITS)
#define VALUE_BITS 64
#define ROWS (VALUE_BITS - COLUMN_BITS + 1)
#define MAX_LISTED 1024

/* Row 0 is exact. Row r holds the values that keep their top seven bits when shifted by r - 1. */
static uint16_t bucket_of(uint64_t value)
{
	unsigned int row;

	if (value < COLUMNS)
		return (uint16_t)value;
	row = VALUE_BITS - (unsigned int)__builtin_clzll(value) - COLUMN_BITS;
	return (uint16_t)(row * COLUMNS + (unsigned int)(value >> (row - 1)) % COLUMNS);
}

static uint64_t middle_of(unsigned int bucket)
{
	uint64_t row = bucket / COLUMNS, column = bucket % COLUMNS;
	uint64_t width;

	if (!row)
		return column;
	width = 1ULL << (row - 1);
	return (COLUMNS + column) * width + width / 2;
}

static int count_in_rows(uint64_t **rows, uint16_t bucket)
{
	uint64_t **row = &rows[bucket / COLUMNS];

	if (!*row)
		*row = calloc(COLUMNS, sizeof(uint64_t));
	if (!*row)
		return -ENOMEM;
	(*row)[bucket % COLUMNS]++;
	return 0;
}

static void free_rows(uint64_t **rows)
{
	for (int row = 0; rows && row < ROWS; row++)
		free(rows[row]);
	free(rows);
}

static int add_to_list(struct histogram *histogram, uint16_t bucket)
{
	uint64_t count = histogram->count;

	/* The list is full at each power of two. */
	if (!(count & (count - 1))) {
		uint16_t *grown = realloc(histogram->buckets, MAX(2 * count, 1) * sizeof(*grown));

		if (!grown)
			return -ENOMEM;
		histogram->buckets = grown;
	}
	histogram->buckets[count] = bucket;
	return 0;
}

static int move_to_rows(struct histogram *histogram, uint16_t bucket)
{
	uint64_t **rows = calloc(ROWS, sizeof(uint64_t *));
	int error = rows ? count_in_rows(rows, bucket) : -ENOMEM;

	for (size_t i = 0; i < MAX_LISTED && !error; i++)
		error = count_in_rows(rows, histogram->buckets[i]);
	if (error) {
		free_rows(rows);
		return error;
	}
	free(histogram->buckets);
	histogram->rows = rows;
	return 0;
}

int histogram__add(struct histogram *histogram, uint64_t value)
{
	uint16_t bucket = bucket_of(value);
	int error;

	if (histogram->count > MAX_LISTED)
		error = count_in_rows(histogram->rows, bucket);
	else if (histogram->count == MAX_LISTED)
		error = move_to_rows(histogram, bucket);
	else
		error = add_to_list(histogram, bucket);
	if (error)
		return error;
	if (!histogram->count || value < histogram->min)
		histogram->min = value;
	histogram->count++;
	histogram->max = MAX(histogram->max, value);
	histogram->total += value;
	return 0;
}

static int compare_buckets(const void *left, const void *right)
{
	return *(const uint16_t *)left - *(const uint16_t *)right;
}

/* In both, the smallest value has the rank 1. */
static unsigned int find_in_list(const struct histogram *histogram, uint64_t rank)
{
	uint16_t sorted[MAX_LISTED];

	memcpy(sorted, histogram->buckets, histogram->count * sizeof(*sorted));
	qsort(sorted, histogram->count, sizeof(*sorted), compare_buckets);
	return sorted[rank - 1];
}

static unsigned int find_in_rows(const struct histogram *histogram, uint64_t rank)
{
	uint64_t seen = 0;

	for (unsigned int bucket = 0;; bucket++) {
		const uint64_t *row = histogram->rows[bucket / COLUMNS];

		if (row)
			seen += row[bucket % COLUMNS];
		if (seen >= rank)
			return bucket;
	}
}

uint64_t histogram__percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t rank = MAX((histogram->count * percent + 99) / 100, 1), middle;

	if (rank >= histogram->count)
		return histogram->max;
	middle = middle_of(histogram->count > MAX_LISTED ? find_in_rows(histogram, rank)
							 : find_in_list(histogram, rank));
	return MIN(MAX(middle, histogram->min), histogram->max);
}

void histogram__free(struct histogram *histogram)
{
	if (histogram->count > MAX_LISTED)
		free_rows(histogram->rows);
	else
		free(histogram->buckets);
}
