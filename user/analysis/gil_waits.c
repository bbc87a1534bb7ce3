#include "analysis/gil_waits.h"

#include "analysis/thread_time.h"

/* A thread that runs for longer than this after a timeout has had the GIL. */
#define INTERLUDE_NS (200 * NS_PER_US)

/* It lasts while some thread has an open wait for it. */
struct timed_gil {
	struct resource *resource;
	uint32_t open_waits, blocked_count;
	uint32_t holder_tid; /* or 0, from a release until the next holder shows itself */
	uint64_t summed_until, uncredited_ns;
};

static struct timed_gil *open_gil(struct host_analysis *analysis, const struct resource *resource)
{
	struct timed_gil *gil = idmap__get(&analysis->gils, resource->key);
	struct resource *copy = gil ? gil->resource : resource__copy(resource);

	if (!gil && copy)
		gil = idmap__put_new(&analysis->gils, resource->key, sizeof(*gil));
	if (!gil) {
		free(copy);
		host_analysis__check(analysis, -ENOMEM);
		return NULL;
	}
	gil->resource = copy;
	gil->open_waits++;
	return gil;
}

/*
 * While any thread is blocked on the GIL, each release wakes one. So the time since a release
 * belongs to the next thread that is seen to have it, which `seen_tid` is unless it is 0.
 */
static void credit_holder(struct host_analysis *analysis, struct timed_gil *gil, uint32_t seen_tid)
{
	uint32_t tid = gil->holder_tid ? gil->holder_tid : seen_tid;
	struct wait_row *row;

	gil->uncredited_ns += gil->blocked_count * (analysis->clocks.trusted - gil->summed_until);
	gil->summed_until = analysis->clocks.trusted;
	if (!tid || !gil->uncredited_ns)
		return;
	row = wait_table__need(&analysis->report->waits, analysis->index, gil->resource, false);
	host_analysis__check(analysis, row ? 0 : -ENOMEM);
	if (row)
		credits__add(&row->ended_by, (struct waker){ .tid = tid },
			     host_analysis__entry(analysis, tid), gil->uncredited_ns);
	gil->uncredited_ns = 0;
}

void gil_waits__close(struct host_analysis *analysis, const struct live_thread *live)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	struct timed_gil *gil = thread->gil.of;

	if (!gil)
		return;
	host_analysis__count_wait(analysis, live, gil->resource, thread->gil.wait_ns);
	thread->gil = (struct gil_wait){ 0 };
	if (--gil->open_waits)
		return;
	idmap__remove(&analysis->gils, gil->resource->key);
	free(gil->resource);
	free(gil);
}

static bool goes_on(const struct timed_thread *thread, const struct resource *resource)
{
	return resource && resource->key == thread->gil.of->resource->key &&
	       thread->row.time.ns[PART_RUNNING] - thread->gil.ran_ns < INTERLUDE_NS;
}

void gil_waits__note(struct host_analysis *analysis, const struct live_thread *live)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	const struct blocking *blocking = &live->waits.current.blocking;
	struct gil_wait *wait = &thread->gil;

	if (wait->of && !wait->is_blocked && !goes_on(thread, blocking->resource))
		gil_waits__close(analysis, live);
	if (!resource__is(blocking->resource, RESOURCE_GIL))
		return;
	if (!wait->of)
		wait->of = open_gil(analysis, blocking->resource);
	if (!wait->of)
		return;
	if (!wait->is_blocked)
		wait->of->uncredited_ns += thread_time__in_part(analysis, thread);
	credit_holder(analysis, wait->of, blocking->holder_tid);
	if (blocking->holder_tid)
		wait->of->holder_tid = blocking->holder_tid;
	wait->of->blocked_count += !wait->is_blocked;
	wait->is_blocked = true;
}

void gil_waits__unblock(struct host_analysis *analysis, const struct live_thread *live,
			const struct wait *wait)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	struct timed_gil *gil = thread->gil.of;
	bool is_woken = wait->waker.tid && !wait->waker.cause;

	/* A wait with no holder may be for one of the GIL's mutexes, which any thread can end. */
	credit_holder(analysis, gil, is_woken && wait->blocking.holder_tid ? wait->waker.tid : 0);
	if (is_woken)
		gil->holder_tid = 0;
	if (!--gil->blocked_count || is_woken)
		gil->uncredited_ns = 0;
	thread->gil.is_blocked = false;
	thread->gil.wait_ns += thread_time__in_part(analysis, thread);
	thread->gil.ran_ns = thread->row.time.ns[PART_RUNNING];
	if (!wait->waker.is_known || is_woken)
		gil_waits__close(analysis, live);
}

uint32_t gil_waits__holder(const struct timed_thread *thread)
{
	return thread->gil.of ? thread->gil.of->holder_tid : 0;
}
