/*
 * Perfetto orders events by time alone, so two that share a track may not share a time. This moves
 * the second on by a nanosecond, and leaves other tracks as they are. The tracks are each CPU's
 * switches and its gaps, each thread's scheduling and its slices, each lane, each track of a
 * source, and the host's births, descriptions and ends of tasks.
 */
#pragma once

#include "base/vector.h"
#include "model/state.h"

/* Of one host. */
struct ties {
	struct state *state;
	struct state_slot slot;
	uint64_t tasks, apps;
	struct u64_vector switches, gaps; /* by CPU */
	struct idmap lanes;
	struct event moved;
	struct sample moved_sample;
};

/* All hosts share the one slot. */
struct state_slot ties__claim(struct state *state);
struct ties ties__init(struct state *state, struct state_slot slot);
void ties__free(struct ties *ties);

/*
 * Gives the event as it is to be written: itself, or a copy that lasts until the next call. NULL if
 * out of memory. Events that have been through this once are not moved again.
 */
const struct event *ties__break(struct ties *ties, const struct event *event,
				struct event_threads threads);
