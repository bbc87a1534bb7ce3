#include "report/comparison_rows.h"

#include <math.h>

#include "base/util.h"

/* A row's weight has its urgency in the top bits, above its nanoseconds. */
#define URGENCY_SHIFT 60

enum urgency {
	URGENCY_UNCHANGED,
	URGENCY_ONE_SIDED,
	URGENCY_FASTER,
	URGENCY_TOO_NOISY,
	URGENCY_SLOWER,
	URGENCY_WHOLE,
};

const char *const verdict_names[] = {
	[VERDICT_NO_CHANGE] = "no change", [VERDICT_SLOWER] = "slower",
	[VERDICT_FASTER] = "faster",	   [VERDICT_NOISE_UNKNOWN] = "noise unknown",
	[VERDICT_ADDED] = "added",	   [VERDICT_REMOVED] = "removed",
	[VERDICT_UNMEASURED] = "unknown",
};

static enum row_list list_of(const struct subject *subject)
{
	if (subject->is_span)
		return LIST_SPANS;
	return subject->host ? LIST_HOST_PHASES : LIST_PHASES;
}

size_t comparison_rows__count(const struct comparison *comparison, enum row_list list)
{
	size_t count = 0;

	for (size_t i = 0; i < comparison__count(comparison); i++)
		if (list_of(comparison__subject(comparison, i)) == list)
			count++;
	return count;
}

static enum urgency urgency_of(const struct finding *finding)
{
	if (finding__direction(finding))
		return finding__direction(finding) > 0 ? URGENCY_SLOWER : URGENCY_FASTER;
	if (finding->verdict == VERDICT_ADDED || finding->verdict == VERDICT_REMOVED)
		return URGENCY_ONE_SIDED;
	return finding->is_too_noisy ? URGENCY_TOO_NOISY : URGENCY_UNCHANGED;
}

static uint64_t weigh(const struct subject *subject)
{
	struct change change = change__of(subject);
	uint64_t urgency = MAX(urgency_of(&change.wall), urgency_of(&change.cpu));
	double ns = MAX(fabs(change.wall.delta_ns), fabs(change.cpu.delta_ns));

	if (urgency == URGENCY_UNCHANGED)
		ns = change.wall.sides[SIDE_NEW].median_ns;
	if (subject->is_whole && !subject->host)
		urgency = URGENCY_WHOLE;
	return urgency << URGENCY_SHIFT | (uint64_t)MIN(ns, ldexp(1, URGENCY_SHIFT - 1));
}

int comparison_rows__choose(const struct comparison *comparison, enum row_list list,
			    struct ranking *rows)
{
	bool are_too_many = comparison_rows__count(comparison, list) > rows->limit;
	int error = 0;

	for (size_t i = 0; i < comparison__count(comparison) && !error; i++) {
		const struct subject *subject = comparison__subject(comparison, i);

		if (list_of(subject) == list)
			error = ranking__add(rows, are_too_many ? weigh(subject) : 0, i);
	}
	ranking__finish(rows);
	return error;
}

struct change comparison_rows__change_at(const struct comparison *comparison,
					 const struct ranking *rows, size_t place)
{
	return change__of(comparison__subject(comparison, ranking__index(rows, place)));
}
