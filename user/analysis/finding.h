/* The noise rule: whether a figure differs between two sets of runs. */
#pragma once

#include <stddef.h>

#include "analysis/settings.h"

#define MIN_REAL_PERCENT 2
/* "No change" is doubtful if the median moved this much. */
#define SUSPECT_MOVE_PERCENT 10

enum verdict {
	VERDICT_NO_CHANGE, /* within the noise */
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_NOISE_UNKNOWN,
	VERDICT_ADDED,
	VERDICT_REMOVED,
	VERDICT_UNMEASURED, /* of CPU time */
};

struct distribution {
	double median_ns, min_ns, max_ns;
	double spread_ns; /* NAN with under two runs */
};

/* Of one kind of time. What cannot be told is NAN. */
struct finding {
	enum verdict verdict;
	struct distribution sides[SIDES];
	double delta_ns, percent;
	double detectable_percent; /* the smallest change that these runs could show */
	bool is_large;		   /* enough to count, were there no noise */
	bool pairs_agree;	   /* enough pairs of runs differ as the medians do */
	bool is_too_noisy;	   /* "no change" may hide a large one */
};

/* One figure of each run of a side. */
struct figures {
	double *values;
	size_t count;
};

/* Leaves the values sorted. */
double figures__median(struct figures figures);

/* A difference of less than `floor_ns` does not count as a change. */
struct finding finding__judge(const struct figures sides[SIDES], double floor_ns);

/* 1 for slower and -1 for faster, also when the noise is unknown; otherwise 0. */
int finding__direction(const struct finding *finding);
