/* Holds events until a watermark passes them, so that late begins come in their place. */
#pragma once

#include "model/backlog.h"

/* A zeroed struct holds nothing, and can be freed. */
struct reorder {
	struct sink sink;
	struct event_batch newest; /* since the last watermark */
	struct backlog backlog;
	struct spill spill;
	uint64_t newest_ts, released_until;
	uint64_t told_stacks_until, stacks_until; /* as it was told, and as it tells */
	uint64_t retimed;			  /* and not yet counted in the trace */
	bool has_overflowed;
};

/* `sink` gets the events in order. The struct must not move afterwards. */
void reorder__init(struct reorder *reorder, struct sink sink);
struct sink reorder__sink(struct reorder *reorder);
void reorder__free(struct reorder *reorder);
