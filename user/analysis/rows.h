/* The rows of processes and threads, which leave memory when their tasks end. */
#pragma once

#include "analysis/host_analysis.h"

void rows__process(struct host_analysis *analysis, const struct event *event);
void rows__thread(struct host_analysis *analysis, const struct event *event);
void rows__end_thread(struct host_analysis *analysis);
void rows__end_all(struct host_analysis *analysis);

/* Also of a process that ended recently. Never NULL. */
const char *rows__program_of(const struct host_analysis *analysis, uint32_t pid);
