/* The code objects that have been described, by key. A zeroed struct is empty. */
#pragma once

#include "live/stacks/resolved_stack.h"

#define PYTHON_MODULE "[python]"

struct python_codes {
	struct code_bucket *buckets;
	size_t table_bytes;
};

/* Reads from process `pid` what the kernel could not. */
void python_codes__add(struct python_codes *codes, uint32_t pid, const struct record_code *record);

/* Its texts last until the next addition. Code that is not known gets UNKNOWN_FRAME. */
struct named_frame python_codes__name(struct python_codes *codes, const struct python_frame *frame);

void python_codes__free(struct python_codes *codes);
