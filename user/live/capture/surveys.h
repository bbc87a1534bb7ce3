/* What the collector finds out by looking, as records for the interleaver. Each appends frames. */
#pragma once

#include "base/buffer.h"
#include "live/capture/programs.h"
#include "live/stitch/stitcher.h"

/* After `unshare --pid` without a new /proc, a pid there is another process's. */
bool proc_numbers_as_we_do(void);

/* Every traced task with its state, its call and, if `with_text`, its command line and path. */
int survey__census(struct programs *programs, bool with_text, struct buffer *frames);

/* The command lines of the forked processes that are due a look, for 2 ms at most. */
int survey__titles(struct stitcher *stitcher, int64_t clock_offset_ns, struct buffer *frames);

/* The stacks of the traced tasks that are blocked. Naming kernel frames is slow. */
int survey__blocked_stacks(struct programs *programs, bool with_kernel, struct buffer *frames);

/* Those that began by these times have been told of. */
struct reported_until {
	uint64_t spans, calls;
};

/*
 * The functions and syscalls that the kernel has held for longer than `age_ns`, and that began
 * after `reported`. It moves those times on.
 */
int survey__open_calls(struct programs *programs, uint64_t age_ns, struct reported_until *reported,
		       struct buffer *frames);

/* Takes what other threads have left out. */
int survey__omissions(uint64_t ts, struct buffer *frames);

/* It is the last survey of all, so the omissions come with it. */
int survey__clocks(int64_t clock_offset_ns, struct buffer *frames);

/* The values of the sources' counters whose programs tell only of changes. */
int survey__counters(const struct capture_config *config, uint32_t cpu_count,
		     int64_t clock_offset_ns, struct buffer *frames);

/* What the blocked tasks wait for. With `only_locks`, just those whose holder may have changed. */
int survey__waits(struct programs *programs, bool only_locks, struct buffer *frames);
