/*
 * Waits for Python's GIL. A waiter times out at every switch interval and waits again, which counts
 * as one wait here. The GIL may change hands meanwhile, so each stretch is credited to its holder.
 */
#pragma once

#include "analysis/host_analysis.h"

/* For any wait that the thread has begun, or that has been named. */
void gil_waits__note(struct host_analysis *analysis, const struct live_thread *live);

/* For a thread whose `gil.is_blocked` is set, while it is still in that part. */
void gil_waits__unblock(struct host_analysis *analysis, const struct live_thread *live,
			const struct wait *wait);

/* Counts the wait that the thread might have gone on with, if there is one. */
void gil_waits__close(struct host_analysis *analysis, const struct live_thread *live);

/* Who has the GIL that the thread waits for, or 0. */
uint32_t gil_waits__holder(const struct timed_thread *thread);
