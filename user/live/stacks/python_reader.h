/* Reads Python's frames and code from outside a process, with the steps that the kernel takes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "records.h"

/* Reads may get stuck, so whoever gives a real one runs these functions in an errand. */
struct target_memory {
	bool (*read)(uint32_t tid, uint64_t address, void *bytes, size_t size);
	uint32_t tid;
};

/*
 * Appends the frames of a listed thread to its stack. `codes` gets a record_code for each, which
 * takes python_reader__code_size() bytes.
 */
void python_reader__walk(struct target_memory memory, struct record_stack *stack,
			 struct buffer *codes);

/* Describes a code object again, if it is still there. Returns whether it was. */
bool python_reader__describe_again(struct target_memory memory, struct record_code *code);

static inline size_t python_reader__code_size(const struct record_code *code)
{
	return CODE_HEAD_SIZE +
	       ((code->table_size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1));
}
