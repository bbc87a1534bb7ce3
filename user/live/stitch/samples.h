/* Gives each stack its thread, its time and its weight, and hands it on to be named. */
#pragma once

#include "live/stitch/types.h"

void samples__record(struct stitcher *stitcher, uint32_t cpu, const struct record_stack *record,
		     size_t size);
void samples__mapping(struct stitcher *stitcher, const struct record_mapping *record);
void samples__add_process(struct stitcher *stitcher, const struct sampled_process *process,
			  bool is_command);
void samples__code(struct stitcher *stitcher, const struct record_code *record);
void samples__end_block(struct stitcher *stitcher, struct thread *thread);
/* The thread blocks again or ends, so the stack of its last block can no longer come. */
void samples__stop_waiting(struct stitcher *stitcher, struct thread *thread);
/* Hands on the stacks of the blocks that go on at the end. */
void samples__finish(struct stitcher *stitcher);
