/* Follows which part each thread is in, and adds up the time in each. */
#pragma once

#include "analysis/host_analysis.h"

/* A thread that is not traced enters PART_NONE instead. */
void thread_time__enter(struct host_analysis *analysis, struct timed_thread *thread, int part);

/* Both give the time until now. */
struct split thread_time__of_thread(const struct host_analysis *analysis,
				    const struct timed_thread *thread);
struct split thread_time__of_all(const struct host_analysis *analysis);

void thread_time__switch(struct host_analysis *analysis, const struct event *event);
void thread_time__waking(struct host_analysis *analysis, const struct event *event);
void thread_time__thread_state(struct host_analysis *analysis, const struct event *event);
