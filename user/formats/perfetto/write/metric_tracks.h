/*
 * Metrics as counter tracks for the viewer, and exactly for the reader. A zeroed struct is ready.
 */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/event.h"

struct metric_tracks {
	struct idmap devices;
	bool has_parent[2];
};

int metric_tracks__add(struct metric_tracks *tracks, const struct event *event, const char *suffix,
		       struct buffer *out);
void metric_tracks__free(struct metric_tracks *tracks);
