/* Cuts a piece out of a timeline, by time and by process, that stands alone. */
#pragma once

#include "timeline/timeline.h"

struct cut {
	uint64_t from_ns, to_ns; /* from the trace's start; 0 for no limit */
	const char *phase;	 /* from the first begin to the last end of this name; or NULL */
	struct buffer pids;	 /* of uint32_t; their children come too. Empty for all */
	bool shortens_blocks;	 /* keeps the rest of a block that began before the piece */
};

/* The piece's headers are known only when it begins, so its sink is made then. */
struct piece_taker {
	int (*begin)(void *context, const struct trace_header *headers, struct sink *sink);
	void *context;
};

int cut__play(const struct cut *cut, struct timeline *timeline, struct piece_taker taker);
