/* Turns a stack's record into named frames. */
#pragma once

#include "base/buffer.h"
#include "live/stacks/address_spaces.h"
#include "live/stacks/kernel_frames.h"
#include "live/stacks/user_frames.h"

struct namer {
	bool use_unwind_tables;
	bool withhold_paths;
	struct address_spaces spaces;
	struct kernel_frames kernel;
	struct user_frames user;
	struct buffer result;
};

/* It owns the address spaces and symbols that it gathers, until namer__free(). */
struct namer namer__create(bool use_unwind_tables, bool withhold_paths);

/* Gives a struct resolved_stack that lasts until the next call, or NULL if out of memory. */
const struct buffer *namer__resolve(struct namer *namer, const struct sample_facts *facts,
				    const struct record_stack *stack);
void namer__free(struct namer *namer);
