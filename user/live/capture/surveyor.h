/* What the collector asks of whoever adds records of its own to those of the rings. */
#pragma once

#include "live/capture/interleaver.h"
#include "live/stitch/stitcher.h"

/* After `begin`, the collector's thread makes every call. Each gives an error that it has printed.
 */
struct surveyor {
	uint32_t stream_count; /* its streams follow the two of each CPU */
	/* Switches recording on. */
	int (*begin)(struct surveyor *self, struct interleaver *interleaver,
		     struct stitcher *stitcher);
	/* Delivers what must be interleaved with the records that the rings have completed. */
	int (*catch_up)(struct surveyor *self);
	/* Sees the records of tasks and gaps before they are stitched. */
	void (*watch)(struct surveyor *self, const struct record *record);
	int (*run_due)(struct surveyor *self);
	/* Gives the time at which recording ends. */
	int (*run_last)(struct surveyor *self, uint64_t *end_ts);
	/* Everything up to then is stitched. It tells the stitcher what no record has. */
	int (*end)(struct surveyor *self, uint64_t end_ts);
};
