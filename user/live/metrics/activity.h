/* The processes that have been on a CPU since the last look at the kernel's board. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "activity_board.h"

struct activity {
	uint8_t has_run[ACTIVITY_FLAGS];
};

/* Replaces `activity`, and clears the board. Whoever is on a CPU now is in the next look too. */
void activity__take(struct activity_board *board, uint32_t cpu_count, struct activity *activity);

/* It may also be true of a process that has not. */
static inline bool activity__has_run(const struct activity *activity, uint32_t kernel_pid)
{
	return activity->has_run[kernel_pid % ACTIVITY_FLAGS];
}
