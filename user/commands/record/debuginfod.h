/* --debuginfod: gets debug files through elfutils' debuginfod-find, run as whoever called weft. */
#pragma once

#include <stdint.h>

#include "base/account.h"
#include "live/stacks/debug_fetcher.h"

/* A zeroed struct has fetched nothing. */
struct debuginfod {
	struct debug_fetcher fetcher;
	const char *urls;
	const struct account *caller;
	uint32_t wanted, fetched, absent;
	uint64_t wasted_ns; /* on attempts that got no answer */
	bool has_given_up;
	char failure[200]; /* the last */
};

/*
 * `urls` is NULL for those in the environment. Gives NULL, and says why, if nothing can be fetched.
 * The struct must not move afterwards.
 */
const struct debug_fetcher *debuginfod__prepare(struct debuginfod *client, const char *urls,
						const struct account *caller);

/* After the last fetch: says what came of them. */
void debuginfod__finish(const struct debuginfod *client);
