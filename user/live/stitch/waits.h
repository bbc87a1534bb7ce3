/* Gives each block its resource and holder, and each wake-up its cause. */
#pragma once

#include "live/stitch/types.h"
#include "live/syscalls/table.h"

/* Returns `blocking` with those two. `call` is the syscall that the thread blocks in, or NULL. */
struct blocking waits__begin(struct stitcher *stitcher, struct thread *thread,
			     struct blocking blocking, const struct syscall_info *call,
			     uint64_t key);

void waits__end(struct stitcher *stitcher, struct thread *thread,
		const struct record_waking *record, struct event *waking);

/* A description, which in a list of waits also says what its thread waits for now. */
void waits__describe(struct stitcher *stitcher, const struct record_resource *record, size_t size);

/* For a switch that takes the CPU from it. NULL if out of memory. */
const struct resource *waits__untraced_work(struct stitcher *stitcher);
