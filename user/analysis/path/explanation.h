/* The answer to a question of `weft why`. */
#pragma once

#include "analysis/path/groups.h"
#include "analysis/path/stragglers.h"

/* What one kind of time is in the slowest instances, on average, and in the median one. */
struct path_difference {
	const struct path_item *item;
	uint64_t slow_ns, median_ns;
};

struct explanation {
	struct path_survey *survey;
	uint64_t instance_count; /* that match, whether chosen or not */
	uint64_t unfinished_count, began_earlier_count, unanchored_count;
	struct row_file chosen;	 /* of subjects, the longest first */
	struct time_range range; /* of those */
	struct path_subject median;
	struct path_tally tally;
	struct path_summary summary;
	struct path_tables tables;
	struct path_summary median_summary;	    /* only with `slowest` */
	VECTOR(struct path_difference) differences; /* the largest first */
	struct stragglings stragglers;
};

/* It takes the survey over, and is to be freed either way. Prints any failure. */
int explanation__make(struct explanation *explanation, struct path_survey *survey);
void explanation__free(struct explanation *explanation);

/* Place 0 is the longest. */
struct path_subject explanation__subject(const struct explanation *explanation, uint64_t place);

typedef void segment_taker(void *context, const struct path_segment *segment);

/* Gives a subject's segments in time order, with like neighbours joined and without routes. */
void explanation__play(const struct explanation *explanation, const struct path_subject *subject,
		       segment_taker *take, void *context);
