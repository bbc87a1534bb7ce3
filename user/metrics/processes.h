/*
 * The memory and disk I/O of a changing set of processes, as one total. A zeroed struct is ready.
 */
#pragma once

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

/* Fills in the group and the values. */
void process_reader__read(struct process_reader *reader, const struct watched_process *processes,
			  size_t count, struct metrics *metrics);
void process_reader__free(struct process_reader *reader);
