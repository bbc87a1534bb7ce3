/* Watches events in time order for a slice that lasts too long, whether or not it ever ends. */
#pragma once

#include "base/vector.h"
#include "model/state.h"

struct trigger {
	char pattern[256];
	uint64_t ns;
	bool has_matched;
};

DEFINE_VECTOR(trigger_vector, struct trigger);

struct firing {
	uint64_t ts;  /* 0 for none */
	uint32_t tid; /* 0 for a slice that belongs to no one thread */
	const struct name *name;
	const struct trigger *trigger;
};

struct trigger_watch {
	const struct trigger_vector *triggers;
	const struct state *state;
	struct state_slot slot;
	/* By name id: the trigger's number plus one, or none, or not yet known. */
	struct u32_vector by_name;
	uint64_t next_deadline;
	struct firing fired; /* the first since the caller cleared it */
};

/* The value of --trigger. Prints what is wrong with it. */
int trigger__parse(const char *text, struct trigger *trigger);

/* The caller keeps `triggers`, and `state`, which takes each event before the watch does. */
struct trigger_watch trigger_watch__init(const struct trigger_vector *triggers,
					 struct state *state);
struct sink trigger_watch__sink(struct trigger_watch *watch);
void trigger_watch__free(struct trigger_watch *watch);
