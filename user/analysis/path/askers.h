/*
 * On whose behalf a thread works: the thread that gave it its work, and those that gave that one
 * its own. An event loop has many requests under way, and this tells when a reply was asked for.
 */
#pragma once

#include <stdint.h>

#define MAX_ASKERS 3

/* The nearest first. A zeroed struct is empty. */
struct askers {
	uint32_t threads[MAX_ASKERS];
	uint64_t times_ns[MAX_ASKERS];
};

/* Those of whatever `thread` gives work to at `ts`. */
static inline struct askers askers__pass_on(const struct askers *own, uint32_t thread, uint64_t ts)
{
	struct askers passed = { { thread }, { ts } };

	for (int i = 1; i < MAX_ASKERS; i++) {
		passed.threads[i] = own->threads[i - 1];
		passed.times_ns[i] = own->times_ns[i - 1];
	}
	return passed;
}

/* When the thread asked, or 0 if it is not among them. */
static inline uint64_t askers__when(const struct askers *askers, uint32_t thread)
{
	for (int i = 0; i < MAX_ASKERS; i++)
		if (askers->threads[i] == thread)
			return askers->times_ns[i];
	return 0;
}
