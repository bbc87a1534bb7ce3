/* Completes the details of a call that is under way, from the memory of its task. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "records.h"

#define MAX_CALL_TAIL (sizeof(struct call_details) + 2 * (size_t)RECORD_PATH_MAX)

/* Writes the details and their texts to `tail`, and returns their size. `path_address` may be 0. */
size_t call_tail__read(uint32_t tid, const struct call_details *details, struct detail_rule rule,
		       uint64_t path_address, char tail[MAX_CALL_TAIL]);
