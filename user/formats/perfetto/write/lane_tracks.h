/* The tracks that are not a thread's own: lanes, and the counters that marks set. */
#pragma once

#include "formats/perfetto/write/task_packets.h"

/* Gives the track of a slice on a lane, or of a counter, and describes it if it is new. */
int lane_tracks__track(struct idmap *described, struct task_packets *tasks,
		       const struct event *event, const char *suffix, uint64_t *track,
		       struct buffer *out);

int lane_tracks__counter(const struct event *event, uint64_t track, struct buffer *out);
