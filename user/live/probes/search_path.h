/* Finds a program or library on disk by its short name, such as libc. */
#pragma once

#include "symbols/binary.h"

/*
 * Looks under `root` roughly where the loader of `program` would, and then where a shell would.
 * Takes over `program`, which may be NULL. Gives a binary for the caller to close, or NULL.
 */
struct binary *search_path__find(const char *root, struct binary *program, const char *name);
