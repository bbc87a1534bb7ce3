/*
 * Which processes have been on a CPU. The programs write it at each switch, and the collector maps
 * it. Unlike a record, it cannot be lost or late. A process goes by its kernel pid.
 */
#pragma once

#include "record_head.h"

#define ACTIVITY_FLAGS 65536
#define ACTIVITY_CPUS 1024

/* Each has a cache line to itself. */
struct cpu_occupant {
	union {
		__u64 both;
		struct {
			__u32 pid;
			__u32 found_pid; /* by a census since the last switch, or 0 */
		};
	};
	__u64 padding[7];
};

struct activity_board {
	/* Set as a process leaves a CPU, and cleared by the collector. Several share each. */
	__u8 has_run[ACTIVITY_FLAGS];
	struct cpu_occupant occupants[ACTIVITY_CPUS];
};
