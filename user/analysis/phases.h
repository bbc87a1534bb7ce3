/* Phases: their share of the threads' time, and of the node's metrics. */
#pragma once

#include "analysis/host_analysis.h"

void phases__start(struct host_analysis *analysis);

/* NULL for one that is not listed. */
struct open_phase *phases__begin(struct host_analysis *analysis, const struct name *name);
/* `cut_ns` is 0 for a phase that ends now, or else the earlier time at which it was last known. */
void phases__end(struct host_analysis *analysis, struct open_phase *phase, bool is_unfinished,
		 uint64_t cut_ns);

/* A thread's time since `since`, on the trusted clock, turns out to belong to another share. */
void phases__move_share(struct host_analysis *analysis, uint64_t since, int from, int to);

void phases__note_gap(struct host_analysis *analysis);
void phases__metrics(struct host_analysis *analysis, const struct metrics *metrics);

/* Only once every phase has ended. */
void phases__finish(struct host_analysis *analysis);
