/*
 * The stretches of time for which the phases of a name were open. A stack can come any time after
 * its moment, so they are all kept, in a file that the names share.
 */
#pragma once

#include "analysis/row_file.h"

/* One name's. Zeroed, it has none. */
struct stretches {
	uint64_t first_ns;
	struct kept_stretch {
		uint64_t begin_ns, end_ns; /* the end is UINT64_MAX while it is open */
		uint64_t earlier_ns;	   /* the length of all before it */
		uint64_t number;	   /* among its name's, from 1 */
		uint64_t previous,
			far_back; /* rows, from 1; the second makes a search logarithmic */
	} latest;
};

static inline struct row_file stretches__file(void)
{
	return row_file__empty(sizeof(struct kept_stretch));
}

/* These print any failure. */
int stretches__begin(struct stretches *stretches, struct row_file *file, uint64_t ts);

static inline void stretches__end(struct stretches *stretches, uint64_t ts)
{
	stretches->latest.end_ns = ts;
}

/* How much of the time from `begin_ns` to `end_ns` they cover. */
int stretches__overlap(const struct stretches *stretches, const struct row_file *file,
		       uint64_t begin_ns, uint64_t end_ns, uint64_t *ns);
