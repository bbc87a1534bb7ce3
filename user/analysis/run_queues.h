/* Waits for a CPU, and how much of them untraced work is behind. */
#pragma once

#include "analysis/host_analysis.h"

/* `next` is the thread that gets the CPU, still in its earlier part; or NULL. */
void run_queues__switch(struct host_analysis *analysis, const struct event *event,
			const struct live_thread *next);
