/* Each nest is later and shallower than the one before it, so each level has at most one. */
#include "live/stitch/nests.h"

struct nest nests__deepest_since(const struct nest_vector *nests, uint64_t ts)
{
	struct nest deepest = { 0 };

	for (size_t i = nests->count; i-- && nests->items[i].begin_ts >= ts;)
		deepest = nests->items[i];
	return deepest;
}

int nests__finish_span(struct nest_vector *nests, const struct name *name, uint64_t begin_ts)
{
	struct nest nest = { name, begin_ts, nests__deepest_since(nests, begin_ts).levels + 1 };

	/* Whatever span holds one of these will hold the new one too. */
	while (nests->count && vector__last(nests)->levels <= nest.levels)
		nests->count--;
	return vector__append(nests, nest);
}
