#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline bool text__starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The space that text__clean needs for `size` bytes of input. */
#define CLEAN_SIZE(size) (4 * (size) + 1)

/*
 * Copies bytes, up to `size` or a NUL, as valid UTF-8: a byte that is no part of a character
 * becomes \xNN. Returns the length of the result, which ends in a NUL.
 */
size_t text__clean(char *out, const char *bytes, size_t size);

/* The same for a whole string, cut between characters to fit `capacity` with its NUL. */
size_t text__clean_into(char *out, size_t capacity, const char *text);

/* Copies valid UTF-8 to fit `capacity`, and puts ... in place of a start that does not. Gives
 * `out`. */
char *text__keep_end(char *out, size_t capacity, const char *text);

/* The exact capacity that holds all of the cleaned string. */
size_t text__clean_size(const char *text);

/*
 * A hidden character is one that a terminal would obey, or not show: a control, a change of
 * direction, or one of no width. Returns its length and gives its code, or 0 for any other bytes.
 */
size_t text__hidden_character(const char *bytes, size_t size, uint32_t *code);

/*
 * Prints any bytes, with stray ones and those of hidden characters as \xNN. If `max_width` is not
 * 0, longer text is cut with an ellipsis. Returns the width in terminal columns. With no `out` it
 * only measures.
 */
size_t text__print(FILE *out, const char *text, size_t max_width);
