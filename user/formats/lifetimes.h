/*
 * The slice that shows a process's life, named after its command. It is made at the end of that
 * life, since exec changes the command. A process that neither begins nor ends in the trace has
 * none.
 */
#pragma once

#include "formats/drawn_slice.h"
#include "model/header.h"
#include "model/state.h"

#define LIFETIME_TRACK_NAME "Lifetime"

/* The slice's notes point into it, so it must not move. */
struct lifetime {
	const struct live_process *process;
	struct drawn_slice slice;
	char command[MAX_APP_TEXT];
};

/* Of one host. What changes is kept in the slot. */
struct lifetimes {
	const struct state *state;
	struct state_slot slot;
	uint64_t start_ns; /* of the host's trace */
	bool is_resumed;   /* that begins with a checkpoint */
};

/* All hosts share the one slot. */
struct state_slot lifetimes__claim(struct state *state);

static inline struct lifetimes lifetimes__init(const struct state *state, struct state_slot slot,
					       const struct trace_header *header)
{
	return (struct lifetimes){ state, slot, header->start_ns, header->resumes_ns != 0 };
}

/* Takes births, and threads' descriptions and ends. Returns whether it has filled `ended`. */
bool lifetimes__follow(const struct lifetimes *lifetimes, const struct event *event,
		       struct lifetime *ended);

/* For a process that is alive as the trace ends. Returns whether it has filled `open`. */
bool lifetimes__take_open(const struct lifetimes *lifetimes, const struct live_process *process,
			  struct lifetime *open);
