#pragma once

#include "live/stacks/address_spaces.h"

/*
 * Walks a copy of a user stack by the binaries' unwind tables, or by frame pointers where there
 * are none or `use_tables` is false. Gives an address inside each frame's code, innermost first.
 */
size_t unwind(struct address_spaces *spaces, const struct address_space *space,
	      const struct record_stack *stack, bool use_tables, uint64_t *addresses,
	      size_t capacity);
