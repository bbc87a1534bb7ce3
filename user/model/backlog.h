/* Events that wait for their turn in time. What does not fit in a budget of memory is spilled. */
#pragma once

#include "base/arena.h"
#include "base/heap.h"
#include "base/vector.h"
#include "model/spill.h"

/* A zeroed struct is empty. */
struct event_batch {
	VECTOR(struct event)
	events;		      /* in any order, but quickest if that is mostly the order of time */
	struct arena storage; /* for what they point to */
};

void event_batch__free(struct event_batch *batch);

struct backlog {
	struct spill *spill;
	size_t budget_bytes, held_bytes;
	struct heap runs; /* by their next event's time */
	struct held_batch *spent;
};

/* The caller keeps `spill`, and may share it among backlogs. */
static inline struct backlog backlog__init(struct spill *spill, size_t budget_bytes)
{
	return (struct backlog){ .spill = spill, .budget_bytes = budget_bytes };
}

/* Leaves `batch` empty, also on failure. These two print any failure. */
int backlog__add(struct backlog *backlog, struct event_batch *batch);

/* Takes the oldest event, or of several the first added. There must be one. It is valid until the
 * backlog's next call. */
int backlog__take(struct backlog *backlog, const struct event **event);

/* Whether an event waits that is not newer than `ts`. */
static inline bool backlog__has_until(const struct backlog *backlog, uint64_t ts)
{
	return backlog->runs.count && heap__top(&backlog->runs)->key <= ts;
}

void backlog__free(struct backlog *backlog);
