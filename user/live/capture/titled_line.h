/* A running process's command line, with nothing of its environment. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Reads up to `capacity` - 1 bytes of words with NULs between, and gives their size, or 0. It may
 * wait for ever, so it belongs in an errand.
 */
size_t titled_line__read(uint32_t pid, char *bytes, size_t capacity);
