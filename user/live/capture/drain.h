/* The threads that move records from the rings to the interleaver, and do nothing else. */
#pragma once

#include "live/capture/interleaver.h"
#include "live/capture/rings.h"

struct drain_config {
	struct ring *rings;
	volatile struct cpu_state *cpu_states;
	const union slot *slots;
	uint32_t slot_count;
	uint32_t thread_count; /* 0 chooses by the number of CPUs */
	uint32_t cpu_count;
	int64_t clock_offset_ns;
	/* It has a stream for each CPU's ring, and then one for each CPU's slots. */
	struct interleaver *interleaver;
};

struct drain;

int drain__start(const struct drain_config *config, struct drain **drain);

/* From now on the threads keep up with the clock, so that the recording can end at once. */
void drain__hurry(struct drain *drain);

int drain__error(const struct drain *drain);
void drain__destroy(struct drain *drain);
