/*
 * Kernel events in Perfetto's full form, one message each. Switches and most wakings are compact.
 */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/schema.h"

/* The viewer tells I/O from other uninterruptible waits by an event of its own. */
static inline bool kernel_events__has_blocked_reason(const struct event *event)
{
	return event->kind == EVENT_SWITCH && event->tid &&
	       (event->switched.prev.io_wait ||
		event->switched.prev.state == STATE_UNINTERRUPTIBLE);
}

/* For a switch this gives its blocked reason. Both return NULL if out of memory. */
Pf__KernelEvent *kernel_events__encode(struct arena *arena, const struct event *event,
				       const char *thread_name);

/* Perfetto drops a CPU's compact events until it has seen a switch there. */
Pf__KernelEvent *kernel_events__primer(struct arena *arena, uint64_t ts);

/* A blocked reason must name a function. weft gives the kind of wait, from this table. */
int kernel_events__append_reasons(struct buffer *out);

/* Returns false for a message that is there only for the viewer. */
bool kernel_events__decode(const Pf__KernelEvent *message, uint16_t cpu, struct names *names,
			   struct event *event);
