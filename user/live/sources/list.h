/* Every source, in the order of its id. A set of sources has a bit for each id. */
#pragma once

#include "live/sources/source.h"

extern const struct source *const sources[];
extern const uint32_t source_count;

struct source_names {
	char text[256];
};

/* Those that --events takes, as "a, b and c". */
struct source_names sources__names(void);

/* Adds the sources of a list with commas. Prints what is wrong with it. */
int source_set__parse(uint32_t *set, const char *list);

static inline bool source_set__has(uint32_t set, uint32_t id)
{
	return set >> id & 1;
}
