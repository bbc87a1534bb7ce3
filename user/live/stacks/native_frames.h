/* Names the code at an address of a process. */
#pragma once

#include "live/stacks/address_spaces.h"
#include "live/stacks/resolved_stack.h"

struct frame_query {
	struct address_spaces *spaces;
	struct address_space *space; /* or NULL */
	bool withhold_paths;
};

/* Adds at least one frame. Returns false if out of memory. */
bool native_frames__add(const struct frame_query *query, uint64_t address, struct buffer *resolved);

/* The same for code that has been looked up, in the binary at the path `module`. */
bool native_frames__add_known(const struct known_code *code, const char *module,
			      bool withhold_paths, struct buffer *resolved);
