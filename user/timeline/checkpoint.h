/*
 * Follows events in time order, and can tell at any moment what a trace that starts there needs:
 * clocks, tasks and their states, tracks, counters and open slices. A zeroed struct is empty.
 */
#pragma once

#include "base/idmap.h"
#include "model/event.h"

struct checkpoint {
	struct idmap facts;
	uint64_t next_serial;
	size_t count;
};

int checkpoint__follow(struct checkpoint *checkpoint, const struct event *event);

/* The time at which a replay that must be over by `ts` has to start. */
uint64_t checkpoint__start(const struct checkpoint *checkpoint, uint64_t ts);

/* Gives its events, a nanosecond apart, after checkpoint__start and up to `ts`. */
int checkpoint__replay(const struct checkpoint *checkpoint, uint64_t ts, const struct sink *sink);

/* An event as it must be in a trace that resumed at `ts`: nothing ends before it begins. */
struct event checkpoint__admit(const struct event *event, uint64_t ts);

void checkpoint__free(struct checkpoint *checkpoint);
