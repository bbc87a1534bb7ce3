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
	INSTRUCTION_INDIRECT_JUMP,	/* other than through a switch statement's table */
	INSTRUCTION_STACK_SWITCH, /* sets the stack pointer, other than from itself or the frame */
};

struct instruction {
	uint64_t address, target;
	enum instruction_kind kind;
	uint64_t callee; /* of a direct call */
};

DEFINE_VECTOR(instruction_vector, struct instruction);

/* Appends each one. Returns false unless the code is instructions throughout. */
bool instructions__decode(const uint8_t *code, size_t size, uint64_t address,
			  struct instruction_vector *instructions);
