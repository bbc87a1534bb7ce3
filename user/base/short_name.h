#pragma once

#include <stddef.h>

/*
 * Makes a function's name fit `capacity` with its NUL. Template arguments give way to <...>, the
 * deepest first, and after them the middle, since the end tells one method from another.
 */
void short_name__fit(char *name, size_t capacity);
