/* What the runs say of one subject: whether its time or its CPU time changed, and why. */
#pragma once

#include "analysis/comparison.h"

struct side_summary {
	size_t runs; /* that have it */
	double count, elapsed_ns;
	double part_ns[PARTS];
	const struct name *slowest_host; /* in most runs */
};

struct change {
	const struct subject *subject;
	struct side_summary sides[SIDES];
	struct finding wall, cpu;
	int cause;	  /* the part that explains the wall time's change, or PARTS */
	int second_cause; /* a wait that outgrew the work, or PARTS */
};

/* It is several times the size of its subject, so it is worked out whenever it is needed. */
struct change change__of(const struct subject *subject);

/* Whether it is slower by more than `percent`, and not known to be noise. */
bool change__exceeds(const struct change *change, double percent);
