/*
 * Makes a trace's events hold together again after some went missing with a damaged chunk. It
 * marks the gap, ends what may have ended in it, and names the tasks that were described in it.
 */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/event.h"

/* A zeroed struct is ready. */
struct mender {
	struct idmap threads, processes;
	struct buffer hosts;
	uint64_t last_ts;
	bool has_seen_gap;
	struct buffer patches; /* of struct event, to go before the event in hand */
	struct thread_info unnamed[2];
	struct arg reason;
};

/* Adds the patches for a gap from the last event up to one at `ts`. */
int mender__bridge(struct mender *mender, uint64_t ts);

/*
 * Sees every event, in time order, and may add patches, which last until the next call. Returns 1
 * if the event is to be kept, and 0 for the end of a slice that has no begin.
 */
int mender__follow(struct mender *mender, const struct event *event);

void mender__free(struct mender *mender);
