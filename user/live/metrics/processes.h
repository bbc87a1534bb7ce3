/*
 * The memory and disk I/O of a changing set of processes, as one total. A zeroed struct is ready.
 */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "model/metrics.h"

struct watched_process {
	uint32_t pid;
	bool is_older_than_recording;
};

DEFINE_VECTOR(watch_list, struct watched_process);

struct process_reader {
	struct idmap seen;
	uint64_t totals[METRIC_VALUES];
};

/*
 * Fills in the group and the values. A read that is stuck takes over the list, and leaves it empty.
 * Returns false while one of them cannot be read, since the total is then unknown.
 */
bool process_reader__read(struct process_reader *reader, struct watch_list *processes,
			  struct metrics *metrics);
void process_reader__free(struct process_reader *reader);
