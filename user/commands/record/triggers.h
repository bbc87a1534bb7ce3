/* Watches events in time order for a slice that lasts too long, whether or not it ever ends. */
#pragma once

#include "base/idmap.h"
#include "model/event.h"

struct trigger {
	char pattern[256];
	uint64_t ns;
	bool has_matched;
};

struct firing {
	uint64_t ts; /* 0 for none */
	const struct name *name;
	const struct trigger *trigger;
};

/* Set `triggers` and zero the rest. */
struct trigger_watch {
	const struct buffer *triggers;
	struct idmap stacks, pids;
	struct buffer
		by_name; /* by name id: the trigger's number plus one, or none, or not yet known */
	uint64_t next_deadline;
	struct firing fired; /* the first since the caller cleared it */
};

/* The value of --trigger. Prints what is wrong with it. */
int trigger__parse(const char *text, struct trigger *trigger);

int trigger_watch__put(struct trigger_watch *watch, const struct event *event);
void trigger_watch__free(struct trigger_watch *watch);
