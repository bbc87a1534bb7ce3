/* A wait is an edge: a thread, a begin, an end, a resource, and what ended it. */
#pragma once

#include "base/clock.h"
#include "model/event.h"

/* What ends a wait. With no tid and no cause it is an interrupt of an unknown kind. */
struct waker {
	uint32_t tid;
	uint8_t cause; /* enum wake_cause */
	bool is_known; /* or else no wake-up was seen */
};

static inline struct waker waker__of(const struct event *waking)
{
	return (struct waker){
		.tid = waking->waking.context == WAKE_BY_THREAD ? waking->waking.waker_tid : 0,
		.cause = waking->waking.cause,
		.is_known = true,
	};
}

struct wait {
	uint64_t begin_ns;
	bool began_unseen;
	uint64_t earlier_ns; /* if so, it is older than its begin by at least this */
	struct blocking blocking;
	struct waker waker;
};

/* It had begun by then. */
static inline uint64_t wait__since(const struct wait *wait)
{
	return wait->begin_ns - wait->earlier_ns;
}

/* A copy of the last resource, since a thread often waits for the same one again. */
struct kept_resource {
	struct resource *resource;
	size_t capacity;
};

/* A thread's waits: its blocks, and the times for which a quota holds it. It must not move. */
struct thread_waits {
	bool is_waiting;
	struct wait current;	 /* whose waker, between waits, is one that came too early */
	uint64_t holder_seen_ns; /* when the current holder was read */
	struct kept_resource blocked_on, throttled_by;
	/* Where `blocked_on` is if it fits, since a block of its own would miss the cache. */
	_Alignas(struct resource) char short_resource[sizeof(struct resource) + 32];
};

/* These give 0 or -ENOMEM. A thread that is runnable waits only if it has a quota. */
int thread_waits__begin(struct thread_waits *waits, const struct blocking *blocking, uint64_t ts);
int thread_waits__name(struct thread_waits *waits, const struct event *event);

/* These return whether a wait has ended, and then give it. It lasts as long as the event. */
bool thread_waits__wake(struct thread_waits *waits, const struct event *waking, struct wait *ended);
bool thread_waits__run(struct thread_waits *waits, struct wait *ended);

void thread_waits__free(struct thread_waits *waits);

static inline bool blocking__is_runnable(const struct blocking *blocking)
{
	return blocking->state == STATE_RUNNABLE || blocking->state == STATE_PREEMPTED;
}

static inline bool blocking__is_death(const struct blocking *blocking)
{
	return blocking->state == STATE_DEAD || blocking->state == STATE_ZOMBIE;
}

static inline bool resource__is(const struct resource *resource, enum resource_kind kind)
{
	return resource && resource->kind == kind;
}

#define LONG_WAIT_NS NS_PER_MS
#define LONG_REST_NS (10 * NS_PER_MS)

/* Whether it gets a slice. Sleeps and idle waits are many and say little, so they need longer. */
static inline bool wait__is_long(const struct wait *wait, uint64_t end_ns)
{
	const struct resource *resource = wait->blocking.resource;

	if (end_ns < wait->begin_ns + LONG_WAIT_NS || !resource)
		return false;
	return end_ns >= wait->begin_ns + LONG_REST_NS ||
	       !(resource->brings_work || resource->kind == RESOURCE_TIMER);
}
