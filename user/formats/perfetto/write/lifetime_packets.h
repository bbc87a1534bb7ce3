/* Each process's lifetime, under that process and again in one overview of them all. */
#pragma once

#include "formats/lifetimes.h"
#include "formats/perfetto/write/task_packets.h"

struct overview_lane {
	uint64_t end_ns; /* of its last slice */
	uint32_t number;
};

struct lifetime_packets {
	struct lifetimes lifetimes;
	struct task_packets *tasks;
	const char *suffix;
	VECTOR(struct overview_lane) lanes; /* the earliest end first */
};

/* Takes births, and threads' descriptions and ends. */
int lifetime_packets__follow(struct lifetime_packets *packets, const struct event *event,
			     struct buffer *out);

/* For a process that is alive as the trace ends. */
int lifetime_packets__add_open(struct lifetime_packets *packets, const struct live_process *process,
			       struct buffer *out);

void lifetime_packets__free(struct lifetime_packets *packets);
