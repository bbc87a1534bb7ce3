/*
 * The memory and disk I/O of a changing set of processes, as one total. A zeroed struct is ready.
 */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/metrics.h"

struct watched_process {
	uint32_t pid;
	bool is_older_than_recording;
};

struct process_reader {
	struct idmap seen;
	uint64_t totals[METRIC_VALUES];
};

/*
 * Fills in the group and the values, from a list of struct watched_process that it may take over.
 * Returns false while one of them cannot be read, since the total is then unknown.
 */
bool process_reader__read(struct process_reader *reader, struct buffer *processes,
			  struct metrics *metrics);
void process_reader__free(struct process_reader *reader);
