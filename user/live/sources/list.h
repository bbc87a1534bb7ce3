/* Every source, in the order of its id. A set of sources has a bit for each id. */
#pragma once

#include "live/sources/source.h"

extern const struct source *const sources[];
extern const uint32_t source_count;

static inline bool source_set__has(uint32_t set, uint32_t id)
{
	return set >> id & 1;
}
