/*
 * A large host has too many threads for the cache, and waiting for each one's memory in turn would
 * be most of the stitcher's time. So it fetches what many records will need, all at once.
 */
#pragma once

#include "live/stitch/placed_record.h"
#include "live/stitch/types.h"

#define FORESEEN_RECORDS 128

/* It takes no more than FORESEEN_RECORDS. */
void foresight__fetch(const struct stitcher *stitcher, const struct placed_record *records,
		      size_t count);
