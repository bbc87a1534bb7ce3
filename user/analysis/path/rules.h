/* Chooses what the walk does at a wait that another thread ends. */
#pragma once

#include "analysis/path/building.h"

struct wake_up {
	const struct followed_thread *waiter, *waker; /* the waker is NULL if it is not at hand */
	const struct wait *wait;
	uint64_t ts;
	bool shows_sends; /* the trace has every syscall */
};

enum path_rule rules__choose(const struct wake_up *wake_up);

/* Whether no interrupt ends such a wait, so that its waker is true on any kernel. */
bool rules__needs_a_thread(const struct wait *wait);

/* Whether a thread that comes out of this wait may start on something new. */
static inline bool rules__is_rest(const struct blocking *blocking)
{
	return blocking->state == STATE_SLEEPING &&
	       !resource__is(blocking->resource, RESOURCE_GIL) &&
	       !resource__is(blocking->resource, RESOURCE_MUTEX);
}

static inline bool rules__is_lock(const struct resource *resource)
{
	return resource &&
	       (resource->kind == RESOURCE_MUTEX || resource->kind == RESOURCE_GIL ||
		resource->kind == RESOURCE_FUTEX || resource->kind == RESOURCE_FILE_LOCK);
}

static inline bool rules__is_peer(const struct resource *resource)
{
	return resource &&
	       (resource->kind == RESOURCE_SOCKET || resource->kind == RESOURCE_NETWORK);
}
