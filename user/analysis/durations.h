/* Times slices, and tallies syscalls, spans and operations. `thread` is NULL for a lane. */
#pragma once

#include "analysis/host_analysis.h"

void durations__begin(struct host_analysis *analysis, const struct event *event);
void durations__end(struct host_analysis *analysis, const struct event *event);
void durations__instant(struct host_analysis *analysis, const struct event *event);

/* These end the slices that are still open: on one stack, and on every lane. */
void durations__end_open(struct host_analysis *analysis, struct timed_thread *thread,
			 const struct slice_stack *stack);
void durations__finish(struct host_analysis *analysis);

/* For a slice that the caller keeps itself, which must be zeroed. */
void durations__start_timing(struct host_analysis *analysis, struct timed_thread *thread,
			     struct timed_slice *slice, const struct event *begin);
/*
 * `outer` is NULL for the outermost, and `end` for a slice that is still open. For one of the
 * slowest spans so far it gives the place for its arguments, and for any other NULL.
 */
struct buffer *durations__end_timing(struct host_analysis *analysis, struct timed_thread *thread,
				     const struct timed_slice *slice, struct timed_slice *outer,
				     const struct event *end);
