/* Reads a target's memory, and gives up on a target that is stuck. Each gives the size read. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/rank.h"
#include "records.h"

/* The size includes the NUL. */
size_t peek__path(uint32_t tid, uint64_t address, char path[RECORD_PATH_MAX]);

/* Up to a page. */
size_t peek__bytes(uint32_t tid, uint64_t address, void *bytes, size_t size);

#define MAX_PEEKED_WAITS 64

/* Fills in the bytes of up to MAX_PEEKED_WAITS. What cannot be read stays as it is. */
void peek__waits(struct wait_memory *waits, size_t count);

size_t peek__command_line(uint32_t pid, char args[RECORD_ARGS_MAX]);

struct rank peek__rank(uint32_t pid);
