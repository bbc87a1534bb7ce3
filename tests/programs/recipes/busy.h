#pragma once

#include <time.h>

/* A macro, so that the time is the caller's own. By the clock, so that load cannot stretch it. */
#define BUSY_FOR_MS(milliseconds)                                         \
	for (double until = now_ms() + (milliseconds); now_ms() < until;) \
		for (volatile int turn = 0; turn < 20000; turn++)

static inline double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
