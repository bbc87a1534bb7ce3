/* The one stream that a host's recordings are united into, and the event in hand. */
#pragma once

#include "base/clock.h"
#include "model/late_notes.h"
#include "model/state.h"

/* Far more than lies between two sightings, even on a virtual CPU that was descheduled. */
#define ECHO_NS (20 * NS_PER_MS)
#define NO_OWNER 0

struct story {
	struct state *state; /* of what has been emitted */
	struct state_slot slot;
	uint16_t host;
	struct sink sink;
	int error;	    /* after which nothing is emitted */
	uint32_t recording; /* of the event in hand */
	uint64_t began_ns;  /* when that recording came, or came back */
	uint64_t now;
	struct late_notes samplers; /* by tid, since stacks outlast their thread */
	struct idmap sample_covers; /* by tid */
};

/* Gives the event to the sink, with the story's host and time. */
static inline void story__emit(struct story *story, struct event event)
{
	event.host = story->host;
	event.ts = story->now;
	if (!story->error)
		story->error = sink__put(&story->sink, &event);
}

/* The recording in hand, as a number that differs from NO_OWNER. */
static inline uint32_t story__as_owner(const struct story *story)
{
	return story->recording + 1;
}

/* Whether the recording in hand owns a thing. It takes one that has no owner yet. */
static inline bool story__owns(const struct story *story, uint32_t *owner)
{
	if (*owner == NO_OWNER)
		*owner = story__as_owner(story);
	return *owner == story__as_owner(story);
}
