#include "model/wait.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

static void free_kept(const struct thread_waits *waits, const struct kept_resource *kept)
{
	if ((const char *)kept->resource != waits->short_resource)
		free(kept->resource);
}

static NEVER_INLINE int replace(struct thread_waits *waits, struct kept_resource *kept,
				const struct resource *resource)
{
	size_t size = resource__size(resource);

	if (!kept->resource && kept == &waits->blocked_on)
		*kept = (struct kept_resource){ (struct resource *)waits->short_resource,
						sizeof(waits->short_resource) };
	if (!kept->resource || size > kept->capacity) {
		void *larger = malloc(size);

		if (!larger)
			return -ENOMEM;
		free_kept(waits, kept);
		*kept = (struct kept_resource){ larger, size };
	}
	memcpy(kept->resource, resource, size);
	return 0;
}

/* A quota has its own copy, since its wait begins with the wake-up that ends a block. */
static int set_resource(struct thread_waits *waits, const struct resource *resource)
{
	struct kept_resource *kept =
		resource__is(resource, RESOURCE_QUOTA) ? &waits->throttled_by : &waits->blocked_on;
	int error = 0;

	if (resource && (!kept->resource || kept->resource->key != resource->key))
		error = replace(waits, kept, resource);
	waits->current.blocking.resource = resource && !error ? kept->resource : NULL;
	return error;
}

static bool is_a_wait(const struct blocking *blocking)
{
	if (blocking__is_runnable(blocking))
		return resource__is(blocking->resource, RESOURCE_QUOTA);
	return blocking->state <= STATE_TRACED;
}

int thread_waits__begin(struct thread_waits *waits, const struct blocking *blocking, uint64_t ts)
{
	waits->is_waiting = is_a_wait(blocking);
	if (!waits->is_waiting)
		return 0;
	waits->current.begin_ns = waits->holder_seen_ns = ts;
	waits->current.began_unseen = false;
	waits->current.earlier_ns = 0;
	waits->current.blocking = *blocking;
	return set_resource(waits, blocking->resource);
}

int thread_waits__name(struct thread_waits *waits, const struct event *event)
{
	bool is_quota = resource__is(event->wait.resource, RESOURCE_QUOTA);
	uint64_t oldest_ns = event->ts - MIN(event->ts, event->wait.age_ns);

	if (!waits->is_waiting && is_quota) {
		waits->is_waiting = true;
		waits->current = (struct wait){ .begin_ns = event->ts, .began_unseen = true };
	}
	if (!waits->is_waiting || is_quota != blocking__is_runnable(&waits->current.blocking))
		return 0;
	waits->current.blocking.holder_tid = event->wait.holder_tid;
	waits->holder_seen_ns = event->ts;
	if (waits->current.began_unseen && oldest_ns < waits->current.begin_ns)
		waits->current.earlier_ns =
			MAX(waits->current.earlier_ns, waits->current.begin_ns - oldest_ns);
	return set_resource(waits, event->wait.resource);
}

bool thread_waits__wake(struct thread_waits *waits, const struct event *waking, struct wait *ended)
{
	const struct resource *resource = waking->waking.resource;

	if (waits->is_waiting && blocking__is_runnable(&waits->current.blocking))
		return false;
	if (!waits->is_waiting) {
		waits->current.waker = waker__of(waking);
		return false;
	}
	thread_waits__run(waits, ended);
	ended->waker = waker__of(waking);
	if (resource && resource->kind != RESOURCE_QUOTA)
		ended->blocking.resource = resource;
	return true;
}

bool thread_waits__run(struct thread_waits *waits, struct wait *ended)
{
	bool was_waiting = waits->is_waiting;

	if (was_waiting)
		*ended = waits->current;
	/* The kernel tells of no wake-up when a quota is refilled. */
	if (was_waiting && blocking__is_runnable(&ended->blocking))
		ended->waker = (struct waker){ .cause = CAUSE_TIMER, .is_known = true };
	waits->is_waiting = false;
	waits->current.waker = (struct waker){ 0 };
	return was_waiting;
}

void thread_waits__free(struct thread_waits *waits)
{
	free_kept(waits, &waits->blocked_on);
	free_kept(waits, &waits->throttled_by);
}
