/* The paths that a report opens with: that of COMMAND, and that of each name of a phase. */
#pragma once

#include "analysis/path/summary.h"
#include "model/header.h"

struct path_survey;

/* A zeroed struct is empty. */
struct path_overview {
	VECTOR(struct path_summary) summaries; /* COMMAND's, and then the longest first */
	struct trace_header *headers;	       /* a copy, for the names of hosts */
	uint64_t phases_left_out;
	bool has_failed; /* which has been printed */
};

void path_overview__fill(struct path_overview *overview, struct path_survey *survey);

/* With no name, COMMAND's. NULL if there is none. */
const struct path_summary *path_overview__find(const struct path_overview *overview,
					       const struct name *phase);
void path_overview__free(struct path_overview *overview);
