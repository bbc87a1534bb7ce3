/*
 * The memory and disk I/O of a changing set of processes, as one total. It reads those that have
 * run, and keeps the figures of the others. A zeroed struct is ready.
 */
#pragma once

#include "base/vector.h"
#include "live/metrics/activity.h"
#include "model/metrics.h"

/* So many sleepers are read too, about ten times a second, since reclaim may take their memory. */
#define MIN_SPOT_CHECKS 16

struct watched_process {
	uint32_t pid;
	uint32_t kernel_pid; /* or 0 if its activity is not followed, so that it is always read */
	bool is_older_than_recording;
};

DEFINE_VECTOR(watch_list, struct watched_process);

DEFINE_VECTOR(known_processes, struct known_process);

struct process_reader {
	struct known_processes processes;
	uint64_t totals[METRIC_VALUES],
		earlier_totals[METRIC_VALUES]; /* of the last two readings */
	uint64_t spot_checks_due_ns, spot_rounds;
	size_t changed_sleepers; /* that the last spot checks found */
};

/* Replaces the set. Gives -ENOMEM, unprinted, and then keeps the old one. */
int process_reader__watch(struct process_reader *reader, const struct watch_list *processes);

/*
 * Fills in the group and the values of `metrics`, which has its times. Returns false while one of
 * the processes cannot be read, since the total is then unknown.
 */
bool process_reader__read(struct process_reader *reader, const struct activity *activity,
			  struct metrics *metrics);
void process_reader__free(struct process_reader *reader);
