/* Finds the thread that a record names, and notes that it was seen. */
#pragma once

#include "live/stitch/types.h"

static inline struct thread *see_thread(struct stitcher *stitcher, struct thread *thread)
{
	if (!thread || thread->dead)
		return NULL;
	thread->last_seen = stitcher->record_ts;
	return thread;
}

static inline struct thread *find_thread(struct stitcher *stitcher, uint32_t kernel_tid)
{
	return see_thread(stitcher, idmap__get(&stitcher->threads, kernel_tid));
}

/* For the thread that made a record, which is nearly always the one on that CPU. */
static inline struct thread *find_maker(struct stitcher *stitcher, uint32_t cpu,
					uint32_t kernel_tid)
{
	struct thread *current = cpu == NO_CPU ? NULL : stitcher->cpus[cpu].current;

	if (current && current->info.kernel_tid == kernel_tid)
		return see_thread(stitcher, current);
	return find_thread(stitcher, kernel_tid);
}

static inline struct thread *if_traced(struct thread *thread)
{
	return thread && thread->info.traced ? thread : NULL;
}

static inline struct thread *traced_thread(struct stitcher *stitcher, uint32_t kernel_tid)
{
	return if_traced(find_thread(stitcher, kernel_tid));
}
