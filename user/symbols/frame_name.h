/* The name under which a function appears in a stack. */
#pragma once

#include <stddef.h>

/*
 * Demangles a symbol, and drops the suffix that a compiler gave its copy of a function. The result
 * is for the caller to free.
 */
char *frame_name__of_symbol(const char *symbol);

/*
 * Makes a name fit `capacity` with its NUL. Template arguments give way to <...>, the deepest
 * first, and after them the middle, since the end tells one method from another.
 */
void frame_name__shorten(char *name, size_t capacity);
