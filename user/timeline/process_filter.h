/* Keeps only some processes and their children, as if only they had been traced. */
#pragma once

#include "base/vector.h"
#include "model/state.h"

struct process_filter {
	const struct u32_vector *pids;
	const struct state *state;
	struct state_slot slot;
	struct sink sink;
	bool has_matched;
	struct idmap tracks;   /* an app's that are kept */
	struct idmap ended_at; /* just after the end of each process that was kept */
	struct event birth;    /* held until it is known whose it is */
};

/* The caller keeps `pids`, and `state`, which takes each event before the filter does. */
struct process_filter process_filter__init(const struct u32_vector *pids, struct state *state,
					   struct sink sink);
void process_filter__free(struct process_filter *filter);

struct sink process_filter__sink(struct process_filter *filter);
