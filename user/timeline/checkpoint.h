/*
 * Can tell at any moment what a trace that starts there needs: clocks, tasks, thread states,
 * tracks, counters and open slices.
 */
#pragma once

#include "model/state.h"

struct checkpoint {
	const struct state *state;
	struct state_slot slot;
	struct idmap facts; /* what the state does not hold */
	uint64_t next_serial;
	size_t fact_count;
};

/* The caller keeps `state`, which has seen no event yet. */
struct checkpoint checkpoint__init(struct state *state);
void checkpoint__free(struct checkpoint *checkpoint);

/* Takes events in time order, each after the state. */
struct sink checkpoint__sink(struct checkpoint *checkpoint);

/* How many events a replay would give. */
size_t checkpoint__count(const struct checkpoint *checkpoint);

/* The time at which a replay that must be over by `ts` has to start. */
uint64_t checkpoint__start(const struct checkpoint *checkpoint, uint64_t ts);

/* Gives its events up to `ts`, a nanosecond apart so that the writer moves none past it. */
int checkpoint__replay(const struct checkpoint *checkpoint, uint64_t ts, const struct sink *sink);

/* An event as it must be in a trace that resumed at `ts`: nothing ends before it begins. */
struct event checkpoint__admit(const struct event *event, uint64_t ts);
