/* The functions and USDT probes of one file that match a pattern. */
#pragma once

#include "live/probes/cost.h"
#include "symbols/usdt_notes.h"

struct function_row {
	const struct symbol *symbol;
	bool has_cost;
	struct probe_cost cost;
};

/* A zeroed struct is empty. */
struct rows {
	VECTOR(struct function_row) functions;
	struct usdt_note_vector notes;
};

/* What one listing's files share. */
struct row_search {
	const char *pattern;
	struct probe_conditions conditions;
	uint64_t estimated_bytes; /* of functions, so far */
	size_t unestimated;	  /* functions that came after the limit on those */
};

/* The rows borrow from `binary`. */
int rows__read(struct rows *rows, struct binary *binary, struct row_search *search);

void rows__free(struct rows *rows);
