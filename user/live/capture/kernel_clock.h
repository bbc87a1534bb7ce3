#pragma once

#include "base/clock.h"

/* Now, as records would stamp it: the boot clock outside any time namespace. */
static inline uint64_t kernel_clock__now(int64_t clock_offset_ns)
{
	return clock__now(CLOCK_BOOTTIME) - (uint64_t)clock_offset_ns;
}
