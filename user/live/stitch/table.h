/* The table of live processes and threads: how they enter it, are announced, and leave it. */
#pragma once

#include "live/stitch/types.h"

struct thread *table__add_thread(struct stitcher *stitcher, const struct record_task *record);
void table__announce_process(struct stitcher *stitcher, struct process *process);
void table__announce_thread(struct stitcher *stitcher, struct thread *thread);
void table__end_thread(struct stitcher *stitcher, struct thread *thread);
void table__end_process(struct stitcher *stitcher, struct process *process);
void table__clear(struct stitcher *stitcher);
