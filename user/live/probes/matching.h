/* Matches names against what the user typed, and suggests near ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * As a glob or as it stands, against the symbol or its demangled form, with or without parameters.
 */
bool matching__symbol(const char *pattern, const char *symbol);

#define MAX_SUGGESTIONS 3

struct suggestions {
	const char *wanted;
	size_t count;
	struct suggestion {
		size_t distance;
		char name[128];
	} best[MAX_SUGGESTIONS];
	char text[MAX_SUGGESTIONS * 132 + 32];
};

/* It borrows `wanted`, copies the names that it keeps, and needs no freeing. */
struct suggestions suggestions__for(const char *wanted);

void suggestions__consider(struct suggestions *suggestions, const char *name);

/* "; did you mean a, b or c?", or "". */
const char *suggestions__text(struct suggestions *suggestions);
