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

/*
 * The same for an address in the terms of `binary`, which may be the debug file of the one at the
 * path `module`. It reads the file on this thread, and remembers no frames.
 */
bool native_frames__add_from(struct binary *binary, uint64_t address, const char *module,
			     bool withhold_paths, struct buffer *resolved);
