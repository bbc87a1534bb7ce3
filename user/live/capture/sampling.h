/* The perf events behind --stacks: a timer on each CPU, and word of the code that gets mapped. */
#pragma once

#include "base/buffer.h"

struct sampling;

int sampling__start(int program_fd, uint32_t cpu_count, uint64_t period_ns,
		    struct sampling **sampling);
void sampling__destroy(struct sampling *sampling);

/* Resumes sampling on CPUs that have come online. Call it often, after reading the mappings. */
int sampling__follow_cpus(struct sampling *sampling);

/* Appends the mappings since the last call, framed for the interleaver, in time order. */
int sampling__read_mappings(struct sampling *sampling, struct buffer *frames);
