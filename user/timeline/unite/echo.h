/* Recognises a second sighting of an event that has no duration. */
#pragma once

#include "base/vector.h"
#include "timeline/unite/story.h"

/* The last such event, and the recordings that have told of it. A zeroed struct is empty. */
struct echo {
	uint64_t key, ts;
	struct u32_vector tellers;
};

/* Notes the event in hand. Returns whether another recording has just told of the same. */
bool echo__repeats(struct story *story, struct echo *echo, uint64_t key);
void echo__free(struct echo *echo);
