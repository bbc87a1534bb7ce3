/* Where the wakers were as they ended the long waits on a path. */
#pragma once

#include "analysis/path/survey.h"

/* A waker's thread, or 0 if the graph lacks it; and its stack. A `tid` of 0 is none at all. */
struct waker_site {
	uint32_t thread, tid, stack;
	struct stack_frame frame; /* of the user's own code */
};

/* The site at which the wait before a turn was ended. */
struct waker_site waker_site__of(struct path_survey *survey, const struct turn *turn);

/* The waits of one thread for one resource that were ended from one line. */
struct waker_row {
	uint32_t waiter, resource;
	struct waker_site site; /* of the longest */
	uint64_t count, wait_ns, longest_ns;
};

DEFINE_VECTOR(waker_rows, const struct waker_row *);

/* A zeroed struct is empty. */
struct waker_table {
	struct idmap rows;
	uint64_t left_out; /* waits, once it is full */
};

/* These leave any failure in the graph. `wait_ns` is as much of the wait as counts. */
void waker_table__add(struct waker_table *wakers, struct path_survey *survey,
		      const struct turn *turn, uint64_t wait_ns);

/* The longest first. */
void waker_table__list(const struct waker_table *wakers, struct graph *graph,
		       struct waker_rows *list);

void waker_table__free(struct waker_table *wakers);
