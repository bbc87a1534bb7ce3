/* A stack with its names, packed into one block so that it can be queued or spooled. */
#pragma once

#include "base/buffer.h"
#include "live/stacks/stack_sink.h"

/* With its NUL. A longer text is cut, a path at its start. */
#define MAX_FRAME_TEXT 200

/* What may yet give a frame a better name than the one that it has. */
enum frame_awaits {
	AWAITS_NOTHING = 0,
	AWAITS_RUNTIME = 1,    /* its address is the process's */
	AWAITS_DEBUG_FILE = 2, /* its address is the binary's own */
};

/* As struct stack_frame, with any bytes for texts. NULL stands for none. */
struct named_frame {
	const char *function, *module, *build_id, *file, *qualified;
	uint32_t line;
	uint8_t language; /* enum frame_language */
	bool is_inlined;
	uint8_t awaits;	  /* enum frame_awaits */
	uint64_t address; /* if it awaits anything */
};

struct resolved_stack {
	struct sample_facts facts;
	uint32_t depth;
	bool is_full;	 /* it ends with TRUNCATED_FRAME, and takes no more */
	uint8_t awaited; /* all that its frames await, as bits */
	char frames[];	 /* innermost first */
};

/* These two build one in a buffer, and return false if out of memory. */
bool resolved_stack__begin(struct buffer *stack, const struct sample_facts *facts);
bool resolved_stack__add(struct buffer *stack, const struct named_frame *frame);

/* Ends a stack whose outer frames are out of reach. */
bool resolved_stack__truncate(struct buffer *stack);

/* Unpacks the frame at `at`, with clean texts that are never NULL. Returns the next one's place. */
const char *resolved_stack__read(const char *at, struct named_frame *frame);
