/* Takes stacks that have no names yet, with what is needed to name them, in time order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "records.h"

struct sampled_process {
	uint32_t pid;
	uint32_t own_pid;     /* in its innermost namespace */
	uint32_t forked_from; /* or 0, to read its mappings from /proc */
	uint64_t start_ns;
};

struct sample_facts {
	uint32_t pid, tid;
	uint16_t cpu;
	uint8_t kind; /* enum sample_kind */
	uint32_t woken_tid;
	uint64_t at_ns, weight_ns;
};

struct stack_sink {
	void (*add_process)(struct stack_sink *sink, const struct sampled_process *process);
	void (*remove_process)(struct stack_sink *sink, uint32_t pid);
	void (*add_mapping)(struct stack_sink *sink, const struct record_mapping *mapping);
	/* `pid` is 0 if the process is not known. */
	void (*add_code)(struct stack_sink *sink, uint32_t pid, const struct record_code *code);
	void (*add_stack)(struct stack_sink *sink, const struct sample_facts *facts,
			  const struct record_stack *stack, size_t size);
	/* Recording is over, so waiting for the stacks that follow can lose nothing. */
	void (*begin_last_stacks)(struct stack_sink *sink);
};
