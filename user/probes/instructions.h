/* Splits machine code into instructions, as far as finding a function's exits needs. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH,
	INSTRUCTION_STACK_CHECK_BRANCH, /* taken if lower or the same, as in Go's prologue */
	INSTRUCTION_INDIRECT_JUMP,	/* other than through a switch statement's table */
};

struct instruction {
	uint64_t address, target;
	enum instruction_kind kind;
};

/* Appends a struct instruction for each. Returns false unless the code is instructions throughout.
 */
bool instructions__decode(const uint8_t *code, size_t size, uint64_t address,
			  struct buffer *instructions);
