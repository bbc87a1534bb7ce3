/* Reads a target's memory, and gives up on a target that is stuck. Each gives the size read. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "records.h"

/* The size includes the NUL. */
size_t peek__path(uint32_t tid, uint64_t address, char path[RECORD_PATH_MAX]);

/* Fills in the copy of the user stack. */
size_t peek__stack(struct record_stack *stack);

size_t peek__command_line(uint32_t pid, char args[RECORD_ARGS_MAX]);
