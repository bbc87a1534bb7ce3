/*
 * Decides which marks' names are kept. A name stays in the table for good, and any process may send
 * new ones without end, so neither one kind of mark nor one series of names may take all the room.
 */
#pragma once

#include "base/idmap.h"
#include "model/names.h"

enum mark_group {
	MARKS_PHASES,
	MARKS_OPERATIONS,
	MARKS_SPANS,
	MARKS_INSTANTS,
	MARKS_COUNTERS,
	MARK_GROUPS,
};

/* A zeroed struct is ready. */
struct mark_names {
	uint32_t counts[MARK_GROUPS];
	struct idmap series_counts;
};

/* Returns NULL if there is no room for a name that is new. */
const struct name *mark_names__intern(struct mark_names *budget, struct names *names,
				      enum mark_group group, const char *text);

void mark_names__free(struct mark_names *budget);
