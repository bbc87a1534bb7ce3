#include "analysis/ranking.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"

static int heaviest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight < b->weight ? 1 : -1;
	return (a->index > b->index) - (a->index < b->index);
}

void ranking__finish(struct ranking *ranking)
{
	vector__sort(&ranking->rows, heaviest_first);
	ranking->rows.count = MIN(ranking->rows.count, ranking->limit);
}

int ranking__add(struct ranking *ranking, uint64_t weight, uint64_t index)
{
	struct ranked row = { weight, index };

	/* Trimming only at twice the limit spreads the cost of sorting over many rows. */
	if (ranking__count(ranking) / 2 > ranking->limit)
		ranking__finish(ranking);
	return vector__append(&ranking->rows, row) ? log__out_of_memory() : 0;
}

void ranking__free(struct ranking *ranking)
{
	vector__free(&ranking->rows);
}
