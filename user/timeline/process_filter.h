/* Leaves some processes and their children, as if only they had been traced. */
#pragma once

#include "base/idmap.h"
#include "model/event.h"

/* Set the first two and zero the rest. */
struct process_filter {
	const struct buffer *pids;
	struct sink sink;
	bool has_matched;
	struct idmap processes, threads, tracks;
	struct idmap ended_at; /* just after the end of each process that was kept */
	struct event birth;    /* held until it is known whose it is */
};

struct sink process_filter__sink(struct process_filter *filter);
void process_filter__free(struct process_filter *filter);
