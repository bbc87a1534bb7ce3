/*
 * A device's track tells of many threads, and recordings with different targets each see some of
 * them. So what one process did there comes from one recording at a time, and lanes are given anew.
 */
#pragma once

#include "timeline/unite/story.h"

/* Zeroed is empty. */
struct shared_source_lanes {
	struct idmap claims; /* by track and process */
	struct idmap slices; /* those that are open, by their recording and its track */
	size_t claims_at_sweep;
};

/* Whether the event is one for this file: on a lane, or an instant of a device. */
bool shared_source_lanes__take(const struct event *event);

void shared_source_lanes__put(struct story *story, struct shared_source_lanes *lanes,
			      const struct event *event);

/* Ends the slices of the recording in hand, and frees its claims for another. */
void shared_source_lanes__leave(struct story *story, struct shared_source_lanes *lanes);

void shared_source_lanes__free(struct shared_source_lanes *lanes);
