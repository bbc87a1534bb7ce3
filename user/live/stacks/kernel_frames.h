/* Names the kernel's part of a stack. A zeroed struct is ready. */
#pragma once

#include "live/stacks/resolved_stack.h"
#include "symbols/symbol_table.h"

struct kernel_frames {
	bool has_symbols;
	struct symbol_table symbols;
};

/* Returns false if out of memory. */
bool kernel_frames__add(struct kernel_frames *kernel, const struct record_stack *stack,
			struct buffer *resolved);
void kernel_frames__free(struct kernel_frames *kernel);
