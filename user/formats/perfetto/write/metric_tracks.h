/* Metrics as counter tracks for the viewer, and exactly for the reader. */
#pragma once

#include "formats/gauge_changes.h"
#include "model/event.h"

struct metric_tracks {
	struct gauge_changes changes;
	const char *suffix;
	struct buffer *out;
	bool has_parent[2];
};

/* None of the three may move afterwards. */
void metric_tracks__init(struct metric_tracks *tracks, const char *suffix, struct buffer *out);
void metric_tracks__free(struct metric_tracks *tracks);

int metric_tracks__add(struct metric_tracks *tracks, const struct event *event);
