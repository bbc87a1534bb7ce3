/* Each recording numbers its lanes by itself. This gives a slice one lane in the story. */
#pragma once

#include "timeline/unite/story.h"

/* A zeroed struct is empty. */
struct shared_lanes {
	struct idmap by_key; /* as the story numbers them */
	struct idmap held;   /* by a recording and its own key */
	struct idmap latest; /* by the thread and the name of the slice that opened it */
};

/* Takes a begin or an end. `pid` is that of its thread. */
void shared_lanes__put(struct story *story, struct shared_lanes *lanes, struct event event,
		       uint32_t pid);

/* The recording in hand lets go of all its slices on lanes. */
void shared_lanes__leave(struct story *story, struct shared_lanes *lanes);
void shared_lanes__free(struct shared_lanes *lanes);
