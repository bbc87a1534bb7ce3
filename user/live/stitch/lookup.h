/* Finds the thread that a record names, and notes that it was seen. */
#pragma once

#include "live/stitch/types.h"

static inline struct thread *find_thread(struct stitcher *stitcher, uint32_t kernel_tid)
{
	struct thread *thread = idmap__get(&stitcher->threads, kernel_tid);

	if (!thread || thread->dead)
		return NULL;
	thread->last_seen = stitcher->record_ts;
	return thread;
}

static inline struct thread *traced_thread(struct stitcher *stitcher, uint32_t kernel_tid)
{
	struct thread *thread = find_thread(stitcher, kernel_tid);

	return thread && thread->info.traced ? thread : NULL;
}
