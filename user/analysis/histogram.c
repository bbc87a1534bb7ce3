#include "analysis/histogram.h"

#include <errno.h>

#include "base/util.h"

#define COLUMN_BITS 6
#define COLUMNS (1U << COLUMN_BITS)

/* Row 0 is exact. Row r holds the values that keep their top seven bits when shifted by r - 1. */
int histogram__add(struct histogram *histogram, uint64_t value)
{
	int row = value < COLUMNS ? 0 : 64 - __builtin_clzll(value) - COLUMN_BITS;

	if (!histogram->rows[row] && !(histogram->rows[row] = calloc(COLUMNS, sizeof(uint64_t))))
		return -ENOMEM;
	histogram->rows[row][(row ? value >> (row - 1) : value) % COLUMNS]++;
	histogram->min = histogram->count++ ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->total += value;
	return 0;
}

uint64_t histogram__percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;

	for (int row = 0; row < HISTOGRAM_ROWS && rank < histogram->count; row++) {
		for (uint64_t column = 0; histogram->rows[row] && column < COLUMNS; column++) {
			uint64_t middle =
				row ? ((COLUMNS + column) << (row - 1)) + (1ULL << (row - 1)) / 2
				    : column;

			seen += histogram->rows[row][column];
			if (seen >= rank)
				return MIN(MAX(middle, histogram->min), histogram->max);
		}
	}
	return histogram->max;
}

void histogram__free(struct histogram *histogram)
{
	for (int row = 0; row < HISTOGRAM_ROWS; row++)
		free(histogram->rows[row]);
}
