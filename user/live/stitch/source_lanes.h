/* Gives each of a track's overlapping slices a lane, by the key that its records carry. */
#pragma once

#include "base/idmap.h"

/* In these, `lanes` starts empty, and `track` is the track's key without a lane. */

/* The key's lane, or 0. */
uint16_t source_lanes__find(const struct idmap *lanes, uint64_t track, uint64_t key);

/* A free lane for a key that has none. 0 if all are taken, or -ENOMEM. */
int source_lanes__take(struct idmap *lanes, uint64_t track, uint64_t key);

void source_lanes__release(struct idmap *lanes, uint64_t track, uint64_t key);
void source_lanes__clear(struct idmap *lanes);
