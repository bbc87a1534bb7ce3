#include "analysis/waits.h"

#include "analysis/gil_waits.h"
#include "analysis/holders.h"
#include "analysis/phases.h"
#include "analysis/run_queues.h"
#include "analysis/thread_time.h"
#include "model/joins.h"

static int part_of(const struct blocking *blocking)
{
	return blocking__is_death(blocking) ? PART_NONE : (int)part__of(blocking);
}

static bool is_blocked(const struct timed_thread *thread)
{
	return thread->part > PART_RUNNABLE && thread->part != PART_NONE;
}

static int share_of(const struct timed_thread *thread, const struct resource *resource)
{
	if (thread->part == PART_RUNNABLE && resource__is(resource, RESOURCE_QUOTA))
		return SHARE_THROTTLED;
	if ((thread->part == PART_INPUT || thread->part == PART_LOCK) && resource &&
	    resource->brings_work && !thread->open_spans)
		return SHARE_IDLE;
	return SHARE_NONE;
}

/* Only the end of a poll tells what it was for, so a wait may change its share from its begin. */
static void classify(struct host_analysis *analysis, struct timed_thread *thread,
		     const struct resource *resource)
{
	int share = share_of(thread, resource);

	if (share == thread->share)
		return;
	phases__move_share(analysis, thread->since.trusted, thread->share, share);
	thread_time__set_share(analysis, thread, share);
}

static void begin_wait(struct host_analysis *analysis, const struct live_thread *live)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	const struct resource *resource = live->waits.current.blocking.resource;

	if (thread->gil.of || resource__is(resource, RESOURCE_GIL))
		gil_waits__note(analysis, live);
	classify(analysis, thread, resource);
}

static void enter(struct host_analysis *analysis, const struct live_thread *live, int part)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);

	/* The wake-up and the switch that ended its block were not seen. */
	if (thread->gil.is_blocked)
		gil_waits__unblock(analysis, live, &(struct wait){ 0 });
	thread_time__enter(analysis, thread, part);
	thread->is_waiting = live->waits.is_waiting && thread->part != PART_NONE;
	if (thread->is_waiting)
		begin_wait(analysis, live);
}

static void credit(const struct host_analysis *analysis, struct credits *credits,
		   struct waker waker, uint64_t wait_ns)
{
	credits__add(credits, waker, host_analysis__entry(analysis, waker.tid), wait_ns);
}

static bool is_from_a_device(const struct wait *wait)
{
	return wait->waker.cause == CAUSE_NETWORK || wait->waker.cause == CAUSE_DISK;
}

/* A lock is passed on by a thread. A park that none ends was most likely a pool's. */
static bool is_parked(const struct wait *wait)
{
	return (!wait->waker.tid || wait->waker.cause == CAUSE_DEATH) && wait->blocking.resource &&
	       !is_from_a_device(wait) && resource__is_ambiguous(wait->blocking.resource);
}

static void set_aside(struct host_analysis *analysis, struct timed_thread *thread, uint64_t wait_ns)
{
	thread->row.aside.ns[thread->part] += wait_ns;
	analysis->report->aside.ns[thread->part] += wait_ns;
}

static struct long_wait describe(const struct host_analysis *analysis,
				 const struct live_thread *live, const struct wait *wait)
{
	const struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	const struct resource *resource = wait->blocking.resource;

	return (struct long_wait){ .end_ns = analysis->now,
				   .tid = live->tid,
				   .kind = resource ? resource->kind : RESOURCE_UNKNOWN,
				   .is_idle = thread->share == SHARE_IDLE || is_parked(wait) };
}

static void count_wait(struct host_analysis *analysis, const struct live_thread *live,
		       const struct wait *wait)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	uint64_t wait_ns = thread_time__in_part(analysis, thread);
	struct waker waker = wait->waker;
	union resource_space space;
	struct wait_row *row;

	if (wait->waker.is_known)
		classify(analysis, thread, wait->blocking.resource);
	thread->is_waiting = false;
	host_analysis__check(analysis,
			     long_waits__add(&analysis->long_waits, describe(analysis, live, wait),
					     analysis->now - wait__since(wait)));
	if (thread->gil.is_blocked) {
		gil_waits__unblock(analysis, live, wait);
		return;
	}
	row = host_analysis__count_wait(
		analysis, live,
		joins__renamed(analysis->state, analysis->index, &wait->blocking, &space), wait_ns);
	if (!row)
		return;
	if (thread->share == SHARE_IDLE || is_parked(wait))
		set_aside(analysis, thread, wait_ns);
	if (thread->share != SHARE_IDLE && is_parked(wait))
		row->parked_ns += wait_ns;
	/* A thread that exits wakes all the others, but has released nothing. */
	if (waker.cause == CAUSE_DEATH)
		waker.tid = 0;
	else if (waker.is_known)
		row->last_end_ns = analysis->now;
	if (waker.is_known)
		credit(analysis, &row->ended_by, waker, wait_ns);
}

/* A sleep is the thread's own choice, so its waker is not to blame. */
static void blame(struct host_analysis *analysis, struct timed_thread *thread, struct waker waker)
{
	/* A timeout only makes it ask for the GIL. */
	if (thread->gil.is_blocked && waker.cause == CAUSE_TIMER && gil_waits__holder(thread))
		waker = (struct waker){ .tid = gil_waits__holder(thread), .is_known = true };
	if (waker.is_known && is_blocked(thread) && thread->part != PART_SLEEP)
		credit(analysis, &thread->row.woken_by, waker,
		       thread_time__in_part(analysis, thread));
}

void waits__abandon(struct host_analysis *analysis, const struct live_thread *live)
{
	const struct timed_thread *thread = slot_of(live, analysis->slot.thread);

	if (thread->is_waiting)
		count_wait(analysis, live,
			   &(struct wait){ .blocking = live->waits.current.blocking });
	gil_waits__close(analysis, live);
}

/* NULL unless the thread has a row. */
static const struct live_thread *find(const struct host_analysis *analysis, uint32_t tid)
{
	const struct live_thread *live = state__thread(analysis->state, analysis->index, tid);

	return host_analysis__timed(analysis, live) ? live : NULL;
}

struct long_wait waits__of_block(struct host_analysis *analysis, const struct event *event)
{
	const struct sample *sample = event->sample;
	const struct live_thread *live = find(analysis, event->tid);
	struct long_wait wait = { .end_ns = sample->at_ns + sample->weight_ns, .tid = event->tid };

	/* At the end of a trace, a stack comes while its block goes on. */
	if (live && live->waits.is_waiting && live->waits.current.begin_ns < wait.end_ns)
		return describe(analysis, live,
				&(struct wait){ .blocking = live->waits.current.blocking });
	host_analysis__check(analysis, long_waits__find(&analysis->long_waits, &wait));
	return wait;
}

void waits__switch(struct host_analysis *analysis, const struct event *event)
{
	const struct state *state = analysis->state;
	const struct live_thread *prev = find(analysis, event->tid);
	const struct live_thread *next = find(analysis, event->switched.next_tid);
	struct timed_thread *thread = slot_of(next, analysis->slot.thread);

	analysis->report->has_sched = true;
	if (prev)
		enter(analysis, prev, part_of(&event->switched.prev));
	run_queues__switch(analysis, event, next);
	if (!next)
		return;
	if (state->waiter && thread->is_waiting) {
		blame(analysis, thread, state->ended_wait.waker);
		count_wait(analysis, next, &state->ended_wait);
	}
	enter(analysis, next, PART_RUNNING);
}

void waits__waking(struct host_analysis *analysis, const struct event *event)
{
	const struct state *state = analysis->state;
	const struct live_thread *live = find(analysis, event->tid);
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);

	if (!live || !is_blocked(thread))
		return;
	blame(analysis, thread, waker__of(event));
	if (state->waiter && thread->is_waiting) {
		if (event->waking.cause == CAUSE_DEATH)
			holders__note_leaving(analysis, live, &state->ended_wait, DEADLOCK_KILLED);
		count_wait(analysis, live, &state->ended_wait);
	}
	enter(analysis, live, PART_RUNNABLE);
}

void waits__thread_state(struct host_analysis *analysis, const struct event *event)
{
	const struct live_thread *live = find(analysis, event->tid);

	analysis->report->has_sched = true;
	if (!live)
		return;
	waits__abandon(analysis, live);
	enter(analysis, live, part_of(&event->state));
}

void waits__found(struct host_analysis *analysis, const struct event *event)
{
	const struct live_thread *live = find(analysis, event->tid);
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);

	if (!live || !live->waits.is_waiting || thread->part == PART_NONE)
		return;
	thread->is_waiting = true;
	begin_wait(analysis, live);
}
