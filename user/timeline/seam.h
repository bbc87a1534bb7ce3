/*
 * Joins the pieces of one recording where they meet. A piece can hold late events that were written
 * after its end, and a piece that overlaps it holds those too.
 */
#pragma once

#include "base/heap.h"
#include "base/idmap.h"
#include "base/vector.h"
#include "model/event.h"

/* A zeroed struct is empty. */
struct seam {
	uint64_t newest_ts;
	struct u64_vector newest; /* the keys of the late events that have that time */
	struct idmap at_ends;	  /* the keys of those that the earlier pieces ended with */
	struct heap postponed;
};

/* Sees a piece's late events in order. Returns 1 for one that no earlier piece has given. */
int seam__is_news(struct seam *seam, const struct event *event);
int seam__end_piece(struct seam *seam);

/* Keeps an event for its place at `ts`, among those of a later piece. */
int seam__postpone(struct seam *seam, const struct event *event, uint64_t ts);

/* The time of the next that is kept, or UINT64_MAX. */
static inline uint64_t seam__next_ts(const struct seam *seam)
{
	return seam->postponed.count ? heap__top(&seam->postponed)->key : UINT64_MAX;
}

/* Takes that one, for the caller to free. */
struct event *seam__take(struct seam *seam);

void seam__free(struct seam *seam);
