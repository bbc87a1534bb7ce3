/* Finds the native frames of a user stack. */
#pragma once

#include "live/stacks/address_spaces.h"

#define MAX_NATIVE_FRAMES 1024

struct native_frame {
	struct code_place place; /* inside its code */
	uint64_t sp;		 /* its lowest address on the stack, or 0 if unknown */
};

struct native_stack {
	size_t depth;
	bool is_truncated;			       /* the walk ended before the thread's root */
	struct native_frame frames[MAX_NATIVE_FRAMES]; /* innermost first */
};

/*
 * Walks a copy of a user stack by the binaries' unwind tables, or by frame pointers where there
 * are none or `use_tables` is false. A record that holds return addresses needs no walk.
 * Frame pointers alone give out in most C libraries, short of the root, so such a stack counts as
 * truncated only if it outgrew its record.
 */
void unwind(struct address_spaces *spaces, const struct address_space *space,
	    const struct record_stack *stack, bool use_tables, struct native_stack *native);
