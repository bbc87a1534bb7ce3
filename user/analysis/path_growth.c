#include "analysis/path_growth.h"

#include <math.h>

/* Of the change of the whole. */
#define NOTABLE_SHARE 0.1

/* Gives false if some run has no path, or there is no memory to tell. */
static bool median_of(const struct measurement *runs, uint64_t key, uint64_t *median_ns)
{
	AUTO_VECTOR struct u64_vector times = { 0 };

	for (const struct measurement *run = runs; run; run = run->next)
		if (!run->path_item_count ||
		    vector__append(&times,
				   path_items__ns(run->path_items, run->path_item_count, key)))
			return false;
	vector__sort(&times, u64__compare);
	if (times.count)
		*median_ns =
			(times.items[(times.count - 1) / 2] + times.items[times.count / 2]) / 2;
	return times.count;
}

static size_t insert(struct path_growth growths[MAX_GROWTHS], size_t count,
		     const struct path_growth *growth)
{
	size_t place = count;

	for (; place && path_growth__size(&growths[place - 1]) < path_growth__size(growth); place--)
		if (place < MAX_GROWTHS)
			growths[place] = growths[place - 1];
	if (place < MAX_GROWTHS)
		growths[place] = *growth;
	return MIN(count + 1, MAX_GROWTHS);
}

size_t path_growth__find(const struct change *change, struct path_growth growths[MAX_GROWTHS])
{
	int direction = finding__direction(&change->wall);
	enum side longer = direction > 0 ? SIDE_NEW : SIDE_BASE;
	enum side shorter = direction > 0 ? SIDE_BASE : SIDE_NEW;
	struct measurement *const *runs = change->subject->runs;
	size_t count = 0;

	for (size_t i = 0; direction && runs[longer] && i < runs[longer]->path_item_count; i++) {
		struct path_growth growth = { &runs[longer]->path_items[i], { 0 } };

		if (median_of(runs[longer], growth.item->key, &growth.ns[longer]) &&
		    median_of(runs[shorter], growth.item->key, &growth.ns[shorter]) &&
		    growth.ns[longer] > growth.ns[shorter] &&
		    (double)path_growth__size(&growth) >
			    NOTABLE_SHARE * fabs(change->wall.delta_ns))
			count = insert(growths, count, &growth);
	}
	return count;
}
