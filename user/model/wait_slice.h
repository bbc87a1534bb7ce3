/* How a long wait is shown on a timeline. The slices are made anew by whatever writes one. */
#pragma once

#include "model/state.h"

#define WAIT_TRACK_NAME "Waits"
#define WAIT_CATEGORY "wait"
#define MAX_WAIT_NOTES 6

struct wait_slice {
	const char *name;
	uint8_t note_count;
	struct wait_note {
		const char *key;
		char text[THREAD_NAME_SIZE + 16];
	} notes[MAX_WAIT_NOTES];
};

/* For a wait that has a resource. It may be one that has not ended. */
void wait_slice__describe(struct wait_slice *slice, const struct state *state, uint16_t host,
			  const struct wait *wait, bool has_ended);
