/*
 * Where a file's x86-64 code may jump. One function may go into the middle of another, as glibc's
 * mempcpy does into memmove, so all of the code counts, whether or not it has symbols.
 */
#pragma once

#include "symbols/binary.h"

struct jump_targets {
	struct binary *binary;
	bool is_read;
	uint64_t start, size; /* of the code */
	uint8_t *far_targets; /* a bit for each byte of it, or NULL if they are not known */
};

/* It borrows `binary`, and reads it when it is first asked. */
struct jump_targets jump_targets__of(struct binary *binary);

/*
 * Whether any instruction may name an address from `first` to `last`, to jump to it, call it or
 * take it. The answer is yes when in doubt. Addresses in tables are not seen.
 */
bool jump_targets__any_within(struct jump_targets *targets, uint64_t first, uint64_t last);

void jump_targets__free(struct jump_targets *targets);
