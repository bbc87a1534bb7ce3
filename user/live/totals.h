/* What a recording has seen so far. */
#pragma once

#include "model/event.h"

struct capture_totals {
	uint64_t events;
	uint64_t switches;
	uint64_t syscalls;
	uint64_t spans, marks, samples;
	uint64_t stacks_taken[SAMPLE_KINDS];
	uint64_t stacks_without_room,
		stacks_unseen; /* among the lost; the resolver refused the rest */
	uint64_t threads;
	uint64_t processes;
	uint64_t processes_left;   /* traced, and still running at the end */
	uint64_t lost[LOSS_KINDS]; /* in gaps */
	uint64_t omitted[OMISSION_KINDS];
};
