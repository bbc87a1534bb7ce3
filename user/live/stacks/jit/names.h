/* Makes of a runtime's label for some code a name that stays the same across runs and tiers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "live/stacks/jit/runtime.h"

struct jit_name {
	const char *function;
	const char *file; /* or empty */
	uint32_t line;	  /* where the function begins, or 0 */
	bool is_stub;	  /* the runtime's own code, such as its interpreter */
};

#define JIT_TEXT_SIZE 512

/* Room for a name's texts. */
struct jit_texts {
	char function[JIT_TEXT_SIZE], file[JIT_TEXT_SIZE];
};

struct jit_style {
	enum jit_runtime runtime;
	bool withholds_files;
};

/* The result points into `texts`. A label of no known shape is kept as it is. */
struct jit_name jit_name__parse(const char *label, struct jit_style style, struct jit_texts *texts);

/* Whether they are one function, whatever its tier. */
bool jit_name__equals(const struct jit_name *a, const struct jit_name *b);
