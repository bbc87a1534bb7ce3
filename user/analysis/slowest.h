/* The report's lists of the slowest syscalls, spans and waits for a CPU. */
#pragma once

#include "analysis/host_analysis.h"

static inline bool slowest__admits(const struct host_analysis *analysis, enum slow_kind kind,
				   uint64_t weight)
{
	return weight > analysis->report->slowest[kind][MAX_SLOWEST - 1].weight;
}

/* Only for an instance that the list admits, since the last one makes way for it. Gives
 * its place, which holds until the next is added. */
struct instance *slowest__add(struct host_analysis *analysis, enum slow_kind kind,
			      struct instance instance);
