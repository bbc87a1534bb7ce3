/* Each group and device of the metrics comes from one recording at a time. */
#pragma once

#include "timeline/unite/story.h"

struct shared_meters {
	bool labels_targets;
	struct idmap by_key;
};

/* With `labels_targets`, each recording's metrics of its own targets are kept apart. */
struct shared_meters shared_meters__init(bool labels_targets);
void shared_meters__free(struct shared_meters *meters);

void shared_meters__put(struct story *story, struct shared_meters *meters, struct event event);

/* Frees the meters of the recording in hand for another. */
void shared_meters__leave(const struct story *story, struct shared_meters *meters);
