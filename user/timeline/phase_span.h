/* Finds the stretch of a timeline that the phases of one name cover, on any host. */
#pragma once

#include "timeline/timeline.h"

struct phase_span {
	uint64_t first_begin, last_end; /* a phase that never ends lasts as long as the trace */
};

/* Plays the timeline once. Fails if it has no such phase. */
int phase_span__find(struct timeline *timeline, const char *name, struct phase_span *span);
