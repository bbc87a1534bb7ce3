/* What the scheduler's records mean: switches, wake-ups, and a census of who is running. */
#pragma once

#include "live/stitch/types.h"

void switches__switch(struct stitcher *stitcher, uint32_t cpu, const struct record_switch *record);
void switches__waking(struct stitcher *stitcher, uint32_t cpu, const struct record_waking *record);
void switches__listed(struct stitcher *stitcher, struct thread *thread,
		      const struct record_task *record);
