/* A source's events as Perfetto's track events, for those that it has no form of its own for. */
#pragma once

#include "formats/perfetto/write/task_packets.h"

/* Of one host. It borrows `tasks`, and the `suffix` for its tracks' names. */
struct source_packets {
	struct state_slot slot;
	struct task_packets *tasks;
	const char *suffix;
	uint32_t track_count;
};

struct state_slot source_packets__claim(struct state *state);

int source_packets__add(struct source_packets *sources, const struct event *event,
			struct buffer *out);
