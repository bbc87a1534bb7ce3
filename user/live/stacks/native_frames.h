/* Names the code at an address of a process. */
#pragma once

#include "live/stacks/address_spaces.h"
#include "live/stacks/resolved_stack.h"

struct frame_query {
	const struct jit_code *jit; /* of the process, or NULL */
	bool withhold_paths;
};

/* Adds at least one frame. Returns false if out of memory. */
bool native_frames__add(const struct frame_query *query, const struct code_place *place,
			struct buffer *resolved);

/* The same for any code in the binary at the path `module`. */
bool native_frames__add_known(const struct known_code *code, const char *module,
			      bool withhold_paths, struct buffer *resolved);
