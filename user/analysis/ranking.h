/* Keeps the heaviest of many numbered rows. */
#pragma once

#include "base/vector.h"

struct ranked {
	uint64_t weight, index;
};

struct ranking {
	size_t limit;
	VECTOR(struct ranked) rows;
};

/* The caller frees it with ranking__free. */
static inline struct ranking ranking__empty(size_t limit)
{
	return (struct ranking){ .limit = limit };
}

/* Prints any failure. */
int ranking__add(struct ranking *ranking, uint64_t weight, uint64_t index);

/* Leaves up to `limit` rows, the heaviest first, and the earlier of two equal ones. */
void ranking__finish(struct ranking *ranking);

static inline size_t ranking__count(const struct ranking *ranking)
{
	return ranking->rows.count;
}

static inline uint64_t ranking__index(const struct ranking *ranking, size_t place)
{
	return ranking->rows.items[place].index;
}

void ranking__free(struct ranking *ranking);
