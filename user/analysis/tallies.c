#include "analysis/tallies.h"

#include <errno.h>
#include <string.h>

struct tally *tallies__need(struct host_analysis *analysis, enum tally_kind kind,
			    const struct name *name)
{
	uint64_t key = (uint64_t)name->id * TALLY_KINDS + kind;
	struct tally *tally = idmap__get(analysis->tallies, key);

	if (tally)
		return tally;
	/* Room comes first, so that no tally is in the map without the report owning it. */
	if (vector__reserve(&analysis->report->tallies[kind], 1) == 0)
		tally = idmap__put_new(analysis->tallies, key, sizeof(*tally));
	if (!tally) {
		host_analysis__check(analysis, -ENOMEM);
		return NULL;
	}
	tally->name = name;
	vector__append(&analysis->report->tallies[kind], tally);
	return tally;
}

/* A command has no duration of its own. */
static uint64_t size_of(const struct tally *tally)
{
	return tally->durations.total ? tally->durations.total : split__activity(&tally->time);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;

	if (size_of(a) != size_of(b))
		return size_of(a) < size_of(b) ? 1 : -1;
	return strcmp(a->name->text, b->name->text);
}

void tallies__sort(struct report *report)
{
	for (int kind = 0; kind < TALLY_KINDS; kind++)
		vector__sort(&report->tallies[kind], compare_tallies);
}
