/*
 * Makes a trace's events hold together again after some went missing with a damaged chunk. It
 * marks the gap, ends what may have ended in it, and names the tasks that were described in it.
 */
#pragma once

#include "base/vector.h"
#include "model/state.h"

struct mender {
	const struct state *state;
	VECTOR(struct mended_host) hosts; /* up to the last that has shown itself */
	bool has_seen_gap;
	VECTOR(struct event) patches;
	struct thread_info unnamed[2];
	struct arg reason;
};

/* The caller keeps `state`, and has it follow the patches and the events that are kept. */
struct mender mender__init(struct state *state);
void mender__free(struct mender *mender);

/* Adds the patches for a gap between two events. */
int mender__bridge(struct mender *mender, uint64_t from_ts, uint64_t to_ts);

/*
 * Sees every event, in time order and before the state does, and may add patches that go before it.
 * Returns 1 if the event is to be kept, and 0 for the end of a slice that has no begin.
 */
int mender__follow(struct mender *mender, const struct event *event);
