#include "analysis/slowest.h"

struct instance *slowest__add(struct host_analysis *analysis, enum slow_kind kind,
			      struct instance instance)
{
	struct instance *slowest = analysis->report->slowest[kind];
	size_t at = MAX_SLOWEST - 1;

	instance.host = analysis->index;
	if (!instance.entry)
		instance.entry = host_analysis__entry(analysis, instance.tid);
	buffer__free(&slowest[at].args);
	for (; at && slowest[at - 1].weight < instance.weight; at--)
		slowest[at] = slowest[at - 1];
	slowest[at] = instance;
	return &slowest[at];
}
