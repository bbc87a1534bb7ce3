/*
 * Makes a trace's events hold together again after some went missing with a damaged chunk. It
 * marks the gap, ends what may have ended in it, and names the tasks that were described in it.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "model/state.h"

struct mender {
	const struct state *state;
	VECTOR(struct mended_host) hosts; /* up to the last that has shown itself */
	bool has_seen_gap;
	VECTOR(struct event) patches;
	struct arena source_ends; /* what the latest gap's patches point to */
	struct thread_info unnamed[2];
	struct arg reason;
};

/* The caller keeps `state`, and has it follow the patches and the events that are kept. */
struct mender mender__init(struct state *state);
void mender__free(struct mender *mender);

/* Adds the patches for a gap between two events. */
int mender__bridge(struct mender *mender, uint64_t from_ts, uint64_t to_ts);

/* For mender__note. */
int mender__note_host(struct mender *mender, const struct event *event);

/* Sees each event before the first gap, in time order. Prints any failure. */
static inline int mender__note(struct mender *mender, const struct event *event)
{
	bool tells_of_host = event->kind == EVENT_SWITCH || event->kind == EVENT_PROCESS;

	return tells_of_host ? mender__note_host(mender, event) : 0;
}

/*
 * Sees each event after it, before the state does, and may add patches that go before the event.
 * Returns 1 if the event is to be kept, and 0 for the end of a slice that has no begin.
 */
int mender__follow(struct mender *mender, const struct event *event);
