/* Matches names against what the user typed, and suggests near ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * As a glob or as it stands, against the symbol or its demangled form, with or without parameters.
 */
bool matching__symbol(const char *pattern, const char *symbol);

#define MAX_SUGGESTIONS 3

/* Set `wanted` and zero the rest. */
struct suggestions {
	const char *wanted;
	size_t count;
	struct suggestion {
		size_t distance;
		char name[128];
	} best[MAX_SUGGESTIONS];
	char text[MAX_SUGGESTIONS * 132 + 32];
};

void suggestions__consider(struct suggestions *suggestions, const char *name);

/* "; did you mean a, b or c?", or "". */
const char *suggestions__text(struct suggestions *suggestions);
