#pragma once

#include <stddef.h>

/* The space that text__clean needs for `size` bytes of input. */
#define CLEAN_SIZE(size) (4 * (size) + 1)

/*
 * Copies bytes, up to `size` or a NUL, as valid UTF-8: a byte that is no part of a character
 * becomes \xNN. Returns the length of the result, which ends in a NUL.
 */
size_t text__clean(char *out, const char *bytes, size_t size);

/* The same for a whole string, cut between characters to fit `capacity` with its NUL. */
size_t text__clean_into(char *out, size_t capacity, const char *text);

/* The exact capacity that holds all of the cleaned string. */
size_t text__clean_size(const char *text);
