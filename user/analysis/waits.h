/* Follows the threads from part to part, and gives each wait to its resource. */
#pragma once

#include "analysis/host_analysis.h"

void waits__switch(struct host_analysis *analysis, const struct event *event);
void waits__waking(struct host_analysis *analysis, const struct event *event);
void waits__thread_state(struct host_analysis *analysis, const struct event *event);
void waits__found(struct host_analysis *analysis, const struct event *event);

/* Counts the wait of a thread that ends, or is no longer traced, as it stands. */
void waits__abandon(struct host_analysis *analysis, const struct live_thread *live);

/* What the block of a sample was for. Where that is unknown, it is not idle. */
struct long_wait waits__of_block(struct host_analysis *analysis, const struct event *sample);
