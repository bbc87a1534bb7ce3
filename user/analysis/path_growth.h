/* Where on its critical path a command or a phase has gained or lost its time. */
#pragma once

#include "analysis/change.h"

#define MAX_GROWTHS 3

struct path_growth {
	const struct path_item *item;
	uint64_t ns[SIDES]; /* medians over the runs */
};

/* Those that moved the way that the whole did, the largest first. Gives how many. */
size_t path_growth__find(const struct change *change, struct path_growth growths[MAX_GROWTHS]);

static inline uint64_t path_growth__size(const struct path_growth *growth)
{
	return MAX(growth->ns[SIDE_BASE], growth->ns[SIDE_NEW]) -
	       MIN(growth->ns[SIDE_BASE], growth->ns[SIDE_NEW]);
}
