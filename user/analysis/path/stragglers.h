/* For each phase or span that ranks share: which of them came last, and what that one was doing. */
#pragma once

#include "analysis/path/summary.h"
#include "analysis/path/survey.h"

struct late_rank {
	struct rank rank; /* if it is unknown, each host counts as one */
	uint16_t host;
	uint64_t times_last;
	uint64_t others_waited_ns; /* in those rounds, each other rank on average */
};

struct straggling {
	const struct name *name;
	uint64_t rounds;
	bool stands_out;		/* the first rank cost the others more than noise would */
	VECTOR(struct late_rank) ranks; /* the one that cost most first */
	struct path_summary doing;	/* of that one, while it was late */
};

DEFINE_VECTOR(stragglings, struct straggling);

/* Gives the costliest first, and leaves any failure in the graph. */
void stragglers__find(struct stragglings *found, struct path_survey *survey);
void stragglers__free(struct stragglings *found);
