/*
 * The end of a piece is chosen before all of its late events have come: stacks that are still being
 * named, and slices that a gap has cut. What follows it waits here until they have.
 */
#pragma once

#include "model/event.h"

/* A zeroed struct has no boundary, and holds nothing. */
struct boundary {
	uint64_t ts;	   /* or 0 */
	uint64_t first_ts; /* of the boundaries that were given up since the last piece began */
	struct held_event *first, *last;
	size_t held_bytes;
	/* These follow the newest event, and not the one that was last let go. */
	uint64_t watermark, stacks_until, heard_at;
	uint64_t last_gap_end;
	uint32_t open_gaps;
	bool has_ended;
};

enum boundary_verdict {
	BOUNDARY_WAITS,
	BOUNDARY_STANDS,
	BOUNDARY_GIVEN_UP, /* the piece has to go on, and end later */
};

/* Sees every event as it comes. */
void boundary__follow(struct boundary *boundary, const struct event *event);

int boundary__hold(struct boundary *boundary, const struct event *event);
enum boundary_verdict boundary__verdict(const struct boundary *boundary);

/* Lets go of the held events that belong before the boundary. */
int boundary__release_late(struct boundary *boundary, const struct sink *sink);

/* Lets go of held events in order, until none is left or the sink has set another boundary. */
int boundary__release(struct boundary *boundary, const struct sink *sink);

void boundary__free(struct boundary *boundary);
