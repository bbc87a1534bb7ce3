/* The kernel names whoever took a flock, though that may have passed its descriptor on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the process lives and none of its descriptors has a lock on the file. */
bool lock_takers__has_let_go(uint32_t pid, uint64_t inode);
