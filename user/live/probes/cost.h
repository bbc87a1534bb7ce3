/* Foresees what `-f` with no items would add to each call of a function, from its code alone. */
#pragma once

#include "live/probes/late_entry.h"

struct probe_cost {
	enum probe_method method;
	uint64_t entry;	    /* the instruction that is probed */
	unsigned int steps; /* the most that the kernel steps over in one call: 0, 1 or 2 */
};

/* `imports` and `jumps` are those of the function's file. */
struct probe_cost probe_cost__estimate(const struct probe_conditions *conditions,
				       struct imports *imports, struct jump_targets *jumps,
				       const struct symbol *function);
