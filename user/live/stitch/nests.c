/* Each nest is later and shallower than the one before it, so there are no more than levels. */
#include "live/stitch/nests.h"

struct nest nests__deepest_since(const struct buffer *nests, uint64_t ts)
{
	const struct nest *items = BUFFER_ITEMS(nests, struct nest);
	struct nest deepest = { 0 };

	for (size_t i = BUFFER_COUNT(nests, struct nest); i-- && items[i].begin_ts >= ts;)
		deepest = items[i];
	return deepest;
}

int nests__finish_span(struct buffer *nests, const struct name *name, uint64_t begin_ts)
{
	const struct nest *items = BUFFER_ITEMS(nests, struct nest);
	struct nest nest = { name, begin_ts, nests__deepest_since(nests, begin_ts).levels + 1 };
	size_t count = BUFFER_COUNT(nests, struct nest);

	/* Whatever span holds one of these will hold the new one too. */
	while (count && items[count - 1].levels <= nest.levels)
		count--;
	nests->size = count * sizeof(nest);
	return buffer__append(nests, &nest, sizeof(nest));
}
