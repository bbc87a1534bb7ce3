/* One look at a file in which a runtime tells of its code. Times are the trace's. */
#pragma once

#include "base/clock.h"
#include "live/stacks/jit/history.h"
#include "symbols/file_version.h"

/* A file's time comes from a clock that moves once a tick. */
#define FILE_TIME_SLACK_NS (10 * NS_PER_MS)

struct jit_reading {
	int fd;
	struct file_version version;
	struct jit_birth birth; /* of whatever the file has gained since the last look */
	uint64_t needed_from_ns;
	uint64_t process_start_ns;
	uint64_t monotonic_to_trace_ns; /* to add */
	struct jit_style style;
};
