/*
 * The kernel emulates a few instructions when it probes them, and steps over any other, which takes
 * a second and dearer trap. A late entry is an emulated instruction that stands in for a function's
 * first: it runs once for each run of that one, and nothing that is recorded differs.
 */
#pragma once

#include "live/probes/conditions.h"
#include "live/probes/jump_targets.h"
#include "live/probes/method.h"

struct late_entry {
	uint32_t distance;   /* from the function's start; 0 if there is none */
	uint32_t frame_size; /* how far the stack pointer is below where it was */
};

/* `recorded_registers` has the REGISTER_BIT of each argument that the probe reads. */
struct late_entry late_entry__find(const struct probe_conditions *conditions,
				   struct jump_targets *jumps, const struct symbol *function,
				   enum probe_method method, uint64_t recorded_registers);
