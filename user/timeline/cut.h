/* Cuts a piece out of a timeline, by time and by process, that stands alone. */
#pragma once

#include "base/vector.h"
#include "timeline/timeline.h"

struct cut {
	uint64_t from_ns, to_ns; /* from the trace's start; 0 for no limit */
	const char *phase;	 /* from the first begin to the last end of this name; or NULL */
	struct u32_vector pids;	 /* their children come too. Empty for all */
	bool shortens_blocks;	 /* keeps the rest of a block that began before the piece */
	bool ends_blocks;	 /* leaves out the part of a block that follows the piece */
};

/*
 * The piece's headers are known only when it begins, so its sink is made then. Both they and the
 * piece's state last until `finish` has run, which it does even if the piece has no EVENT_END.
 */
struct piece_taker {
	int (*begin)(void *context, const struct trace_header *headers, struct state *state,
		     struct sink *sink);
	int (*finish)(void *context);
	void *context;
};

int cut__play(const struct cut *cut, struct timeline *timeline, struct piece_taker taker);
