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

/* For KERNEL_EVENT. The room for the body follows the message. */
Pf__KernelEvent *kernel_events__create(struct arena *arena, uint64_t ts, size_t body_size);

/* A new message whose body is an empty `member`. Like those below, it is NULL if out of memory. */
#define KERNEL_EVENT(arena, ts, member, CASE, TYPE)                                          \
	({                                                                                   \
		Pf__KernelEvent *created =                                                   \
			kernel_events__create(arena, ts, sizeof(*created->member));          \
		if (created) {                                                               \
			created->what_case = PF__KERNEL_EVENT__WHAT_##CASE;                  \
			created->member = (void *)(created + 1);                             \
			*created->member = (__typeof__(*created->member))PF__##TYPE##__INIT; \
		}                                                                            \
		created;                                                                     \
	})

Pf__KernelEvent *kernel_events__blocked_reason(struct arena *arena, const struct event *event);

/* `name` is that of the event's thread, and is copied. */
Pf__KernelEvent *kernel_events__waking(struct arena *arena, const struct event *event,
				       const char *name, int32_t resource);
Pf__KernelEvent *kernel_events__fork(struct arena *arena, const struct event *event,
				     const char *name);
Pf__KernelEvent *kernel_events__thread_end(struct arena *arena, const struct event *event,
					   const char *name);

/* Perfetto drops a CPU's compact events until it has seen a switch there. */
Pf__KernelEvent *kernel_events__primer(struct arena *arena, uint64_t ts);

/* A blocked reason must name a function. weft gives the kind of wait, from this table. */
int kernel_events__append_reasons(struct buffer *out);

/* Fills in all but the time, the CPU and a waking's resource. Returns false for a message of any
 * other kind. */
bool kernel_events__decode(const Pf__KernelEvent *message, struct event *event);
