#include "analysis/slowest.h"

#include <string.h>

void slowest__add(struct host_analysis *analysis, enum slow_kind kind, struct instance instance)
{
	struct instance *slowest = analysis->report->slowest[kind];
	const struct timed_thread *thread = host_analysis__thread(analysis, instance.tid);
	size_t at = MAX_SLOWEST - 1;

	instance.host = analysis->index;
	if (thread)
		memcpy(instance.thread, thread->row.name, sizeof(instance.thread));
	for (; at && slowest[at - 1].weight < instance.weight; at--)
		slowest[at] = slowest[at - 1];
	slowest[at] = instance;
}
