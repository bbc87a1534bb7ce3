/* Syscalls as slices. */
#pragma once

#include "live/stitch/types.h"

void calls__enter(struct stitcher *stitcher, uint32_t cpu, const struct record_enter *record,
		  size_t size);
void calls__return(struct stitcher *stitcher, uint32_t cpu, const struct record_return *record,
		   size_t size);
void calls__filtered_return(struct stitcher *stitcher, uint32_t cpu,
			    const struct record_call *record, size_t size);
void calls__held(struct stitcher *stitcher, uint32_t cpu, const struct record_call *record,
		 size_t size);
/* Opens the call that a found thread turns out to be in. `args` and `tail` may be NULL. */
void calls__discover(struct stitcher *stitcher, struct thread *thread, uint8_t flags, int32_t nr,
		     const struct call_args *args, const char *tail, size_t tail_size);
