/* Names addresses in running processes by their static variables, in bounded memory. */
#pragma once

#include "symbols/process_maps.h"

#define VARIABLE_NAME_SIZE 256

struct variables;

struct variable_query {
	uint32_t pid;
	uint64_t address;
	/* The start of its code tells one exec from the next. It serves once the process is gone.
	 */
	struct code_mapping executable;
};

struct variable_answer {
	char name[VARIABLE_NAME_SIZE]; /* with +OFFSET inside a variable; empty if it is in none */
	bool runs_java;
	bool got_stuck; /* a read did not return */
};

/* NULL if out of memory. */
struct variables *variables__create(void);
void variables__destroy(struct variables *variables);

struct variable_answer variables__find(struct variables *variables,
				       const struct variable_query *query);
