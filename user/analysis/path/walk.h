/* Walks a subject's critical path, from its end to its start. */
#pragma once

#include "analysis/path/question.h"

#define MAX_HOPS 8

/* A thread whose wait the walk has left for another thread. */
struct path_hop {
	uint32_t thread, resource;
	uint32_t turn; /* that the wait led to */
	uint8_t part, rule;
	bool follows_others; /* that there was no room for */
};

struct path_route {
	uint32_t count;
	struct path_hop hops[MAX_HOPS];
};

struct path_segment {
	struct time_range range;
	uint32_t thread, resource;
	uint32_t lock;		 /* the innermost one whose holder is being followed */
	uint32_t untraced_waker; /* a thread */
	uint32_t cpu_before;	 /* of time in the run queue, as in a turn */
	uint8_t part;
	bool is_message, has_timed_out;
	const struct path_route *route; /* from the subject's thread to this one */
};

struct path_visitor {
	void (*segment)(void *context, const struct path_segment *segment);
	/* If set, it is told of time on a thread that was already busy when it was asked. */
	void (*queued)(void *context, uint32_t thread, uint64_t ns);
	void *context;
	bool always_returns; /* follows every waker only during the wait */
	/* If set, it is told of each wait whose waker is followed, and how much of it counts. */
	void (*woken)(void *context, const struct turn *turn, uint64_t wait_ns);
};

/* The segments tile the subject, the latest first. Gives the number of turns read. */
uint64_t path__walk(struct graph *graph, const struct path_subject *subject,
		    const struct path_visitor *visitor);
