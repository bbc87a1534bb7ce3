/* Adds up each thread's time in each part. */
#pragma once

#include "analysis/host_analysis.h"

/* A thread that is not traced enters PART_NONE instead. */
void thread_time__enter(struct host_analysis *analysis, struct timed_thread *thread, int part);

/* Both give the time until now. */
struct split thread_time__of_thread(const struct host_analysis *analysis,
				    const struct timed_thread *thread);
struct split thread_time__of_all(const struct host_analysis *analysis);

/* How long the thread has been in its part, outside gaps. */
static inline uint64_t thread_time__in_part(const struct host_analysis *analysis,
					    const struct timed_thread *thread)
{
	return analysis->clocks.trusted - thread->since.trusted;
}

/* For all its time in its part, which it entered with SHARE_NONE. */
void thread_time__set_share(struct host_analysis *analysis, struct timed_thread *thread, int share);
