/* The records of all streams in one stretch of time. Any thread can put a window in order. */
#pragma once

#include "base/vector.h"
#include "live/stitch/placed_record.h"

/* No record of a stretch begins past this. */
#define STRETCH_BYTES 2048
#define MAX_WINDOW_NS UINT32_MAX

/*
 * Records that lie one after another in a stream. A record's turn is the latest time in its stream
 * so far, so one that is out of order follows the one before it.
 */
struct stretch {
	const uint8_t *start;
	uint64_t first_turn;
	uint64_t unsent_from; /* the records with earlier turns were in earlier windows */
	uint32_t size;
	uint8_t count;
	bool has_slots;
	int16_t cpu; /* or -1 */
};

/* A zeroed window is empty. */
struct window {
	uint64_t from, until;		  /* the first and last turn */
	VECTOR(struct stretch) stretches; /* in the order of their streams, which settles ties */
	VECTOR(struct placed_record) records;
};

/* What a thread needs to sort with. A zeroed struct is ready. */
struct window_keys {
	struct u64_vector keys, spare;
};

/* Makes the records from the stretches. Gives 0 or -ENOMEM. */
int window__order(struct window *window, struct window_keys *keys);

void window__free(struct window *window);
void window_keys__free(struct window_keys *keys);

static inline const struct record *stretch__record(const uint8_t *at, bool has_slots)
{
	return (const void *)(at + (has_slots ? 0 : FRAME_HEADER_SIZE));
}

static inline size_t stretch__step(const uint8_t *at, bool has_slots)
{
	return has_slots ? sizeof(union slot) : FRAME_SIZE(*(const uint32_t *)at);
}
