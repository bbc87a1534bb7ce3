/*
 * Finds the instructions by which a function leaves. Probing those changes nothing on the stack,
 * whereas a kernel return probe replaces the return address, which kills a program that then
 * throws, switches fibers or moves its stack.
 */
#pragma once

#include "base/vector.h"
#include "symbols/binary.h"

struct function_exit {
	uint64_t address;
	bool is_jump; /* a tail call to another file, or through a pointer */
	bool is_emulated;
};

/* A zeroed struct is empty. */
struct function_shape {
	uint64_t entry;
	bool reenters;
	bool jumps_to_other_file, jumps_through_pointer;
	bool computes_jumps; /* or may: by a table, by a register, or in code that was not followed
			      */
	VECTOR(struct function_exit) exits;
};

/* Follows tail calls within the file. Returns false if the function's code is not understood. */
bool exits__find(struct binary *binary, const struct symbol *function,
		 struct function_shape *shape);
