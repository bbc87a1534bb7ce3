/* The phases and operations that have begun and not ended. Their number is bounded. */
#pragma once

#include "live/stitch/types.h"

/* Who made a mark. */
struct marker {
	uint32_t pid; /* 0 outside weft's PID namespace */
	bool is_traced;
};

struct open_mark {
	struct open_mark *next; /* with the same key; newest first */
	TAILQ_ENTRY(open_mark) by_age;
	const struct name *name;
	uint64_t key;
	uint64_t begin_ts, step_ts; /* an operation's step is the wait or the work inside it */
	uint8_t kind;
	uint16_t lane;
	bool input_is_ready;
	uint32_t flow;
	uint32_t loss_bit;
	struct marker opener;
};

static inline struct event open_mark__end(const struct open_mark *open, uint32_t tid)
{
	return (struct event){ .kind = EVENT_SLICE_END,
			       .tid = tid,
			       .slice = { .kind = open->kind, .lane = open->lane } };
}

void open_marks__init(struct stitcher *stitcher);
void open_marks__clear(struct stitcher *stitcher);

/* Keeps a copy of `begun`, and gives it a lane. Returns NULL if out of memory. */
struct open_mark *open_marks__add(struct stitcher *stitcher, const struct open_mark *begun);

/*
 * The one that a mark by `marker` continues, or NULL, which is counted as an unmatched mark. With
 * `still_waiting`, operations whose input is ready are passed over.
 */
struct open_mark *open_marks__find(struct stitcher *stitcher, enum slice_kind kind, uint64_t key,
				   struct marker marker, bool still_waiting);

/* Frees it and its lane. The caller has emitted its end. */
void open_marks__forget(struct stitcher *stitcher, struct open_mark *open);

/* Ends those that may have lost a mark in the gap that began at `gap_ns`. */
void open_marks__cut(struct stitcher *stitcher, const struct lost_marks *lost, uint64_t gap_ns);
