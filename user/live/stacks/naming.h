/* Turns a stack's record into named frames. Set the first two fields and zero the rest. */
#pragma once

#include "live/stacks/address_spaces.h"
#include "live/stacks/resolved_stack.h"

struct namer {
	bool use_unwind_tables;
	bool withhold_paths;
	struct address_spaces spaces;
	bool has_kernel_symbols;
	struct symbol_table kernel_symbols;
	struct buffer result;
};

/* Gives a struct resolved_stack that lasts until the next call, or NULL if out of memory. */
const struct buffer *namer__resolve(struct namer *namer, const struct sample_facts *facts,
				    const struct record_stack *stack);
void namer__free(struct namer *namer);
