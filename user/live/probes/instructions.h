/* Splits machine code into instructions, as far as following its flow needs. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_CALL, /* or a syscall */
	INSTRUCTION_RETURN,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH,
	INSTRUCTION_STACK_CHECK_BRANCH, /* taken if lower or the same, as in Go's prologue */
	INSTRUCTION_TABLE_JUMP,		/* of a switch statement */
	INSTRUCTION_INDIRECT_JUMP,	/* any other */
	INSTRUCTION_STACK_SWITCH, /* sets the stack pointer, other than from itself or the frame */
};

struct instruction {
	uint64_t address, target;
	enum instruction_kind kind;
	uint64_t callee; /* of a direct call */
	uint64_t slot; /* the fixed place from which a call or a jump loads its destination, or 0 */
	uint8_t size;
	bool is_emulated; /* by every kernel, which otherwise steps over it when it is probed */
};

DEFINE_VECTOR(instruction_vector, struct instruction);

/* Appends each one. Returns false unless the code is instructions throughout. */
bool instructions__decode(const uint8_t *code, size_t size, uint64_t address,
			  struct instruction_vector *instructions);
