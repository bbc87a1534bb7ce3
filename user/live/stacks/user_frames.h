/* Names a stack's native frames, and puts Python's in place of the loops that run them. */
#pragma once

#include "live/stacks/interpreters.h"
#include "live/stacks/native_frames.h"
#include "live/stacks/python_codes.h"
#include "live/stacks/unwind.h"

/* A zeroed struct is ready. */
struct user_frames {
	struct python_codes codes;
	struct interpreters interpreters;
	uint64_t evaluator_size; /* of the last one's frame */
};

/* Returns false if out of memory. */
bool user_frames__add(struct user_frames *frames, const struct frame_query *query,
		      const struct record_stack *stack, const struct native_stack *native,
		      struct buffer *resolved);

void user_frames__free(struct user_frames *frames);
