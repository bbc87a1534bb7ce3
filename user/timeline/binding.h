/* Finds the recorded tasks that an app trace's processes and threads are. */
#pragma once

#include "timeline/host.h"

/* How many of the trace's processes and threads the host has traced. */
uint32_t binding__count_matches(const struct host *host, const struct app_trace *trace);

/* A task that was not recorded keeps its id if nothing else has it. Otherwise it is only a track.
 */
int binding__bind(struct host *host, struct app_trace *trace);
