/*
 * Joins the pieces of one recording where they meet. A piece can hold late events that were written
 * after its end, and a piece that overlaps it holds those too. So it is with ties that the writer
 * moved past the end.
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
	struct idmap moved_ties; /* by their keys, the end that each was moved past */
};

/* Sees a piece's late events in order. Returns 1 for one that no earlier piece has given. */
int seam__is_news(struct seam *seam, const struct event *event);
int seam__end_piece(struct seam *seam);

/* Notes an event that the writer has moved past `end`, the declared end of its piece. */
int seam__note_tie(struct seam *seam, const struct event *event, uint64_t end);

/* Whether an earlier piece has given this as such a tie. `resumes_ns` is that of its own piece. */
bool seam__repeats_tie(const struct seam *seam, const struct event *event, uint64_t resumes_ns);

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
