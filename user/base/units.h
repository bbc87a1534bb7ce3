/* Times, sizes and counts as people type and read them. */
#pragma once

#include <stdint.h>

/* Each returns -EINVAL for a malformed value and -ERANGE for one too large, and prints nothing. */
int units__parse_time(const char *text, uint64_t *ns);
int units__parse_size(const char *text, uint64_t *bytes);
int units__parse_count(const char *text, uint64_t *count);

/* Returned by value, so that several fit in one printf: units__time(ns).text */
struct units_text {
	char text[32];
};

struct units_text units__time(uint64_t ns);
struct units_text units__size(uint64_t bytes);
struct units_text units__count(uint64_t count);
