/*
 * What a binary's tables say of one address, in the binary's own terms. Each table is read on first
 * use, and only as far as need be, so these belong in an errand that ends in
 * binary__stop_reading().
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/source_frames.h"
#include "symbols/unwind_rule.h"

/*
 * Adds at least one frame to the empty `frames`, which may have no name. Names are shortened to
 * `name_size` with their NUL. The binary may be a debug file.
 */
void code_lookup__frames(struct binary *binary, uint64_t address, size_t name_size,
			 struct source_frames *frames);

struct unwind_rule code_lookup__rule(struct binary *binary, uint64_t address);

/* Whether a debug file that is not on this machine could add names or lines. */
bool code_lookup__lacks_debug_info(struct binary *binary);
