/* What syscalls, spans and marks share: late begins, ends without a result, and lanes. */
#pragma once

#include "live/stitch/types.h"

enum unfinished {
	UNFINISHED_LOST,
	UNFINISHED_EXIT,
	UNFINISHED_EXEC,
	UNFINISHED_LEFT,
	UNFINISHED_REPLACED,
	UNFINISHED_UNWOUND,
	UNFINISHED_UNENDED,
	UNFINISHED_TAIL_CALL,
	UNFINISHED_CROWDED,
};

/* Emits a begin at `late_ts` if that is not 0, but not before `floor`, and after the watermark. */
void slices__begin(struct stitcher *stitcher, struct event *event, uint64_t late_ts,
		   uint64_t floor);
struct arg slices__reason(enum unfinished why);
/* Emits an end that says why it has no result. `event` gives the thread and the lane. */
void slices__abandon(struct stitcher *stitcher, struct thread *thread, struct event event,
		     enum unfinished why);

/* The same for the thread's syscall, if it is in one. */
static inline void slices__abandon_call(struct stitcher *stitcher, struct thread *thread,
					enum unfinished why)
{
	if (!thread->in_call)
		return;
	slices__abandon(stitcher, thread, (struct event){ .tid = thread->tid }, why);
	thread->in_call = false;
	thread->entry_may_be_lost = true;
}

/* A lane that has been free since before `ts`, or 0. `lanes` holds when each became free. */
uint16_t slices__take_lane(struct u64_vector *lanes, uint64_t ts);
void slices__free_lane(struct u64_vector *lanes, uint16_t lane, uint64_t ts);
