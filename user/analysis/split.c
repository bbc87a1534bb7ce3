/* The wait split: which of the eight parts each thread is in, and who ended its waits. */
#include <string.h>

#include "analysis/state.h"
#include "base/util.h"

#define INTERRUPT_NAME "(interrupts)"
#define UNKNOWN_NAME "(unknown)"

/* A thread that is seen to run does so whatever another CPU has lost. */
static uint64_t clock_of(struct clocks clocks, int part)
{
	return part == PART_RUNNING ? clocks.counted : clocks.trusted;
}

struct split split__of_thread(const struct analysis *analysis, const struct timed_thread *thread)
{
	struct split time = thread->row.time;

	if (thread->part != PART_NONE) {
		uint64_t accrued = clock_of(analysis->clocks, thread->part) -
				   clock_of(thread->since, thread->part);

		time.ns[thread->part] += accrued;
		time.ns[PART_OTHER] += analysis->clocks.counted - thread->since.counted - accrued;
	}
	return time;
}

struct split split__of_all(const struct analysis *analysis)
{
	uint64_t rest = analysis->alive_offset + analysis->alive * analysis->clocks.counted;
	struct split time;

	for (int part = 0; part < PART_OTHER; part++) {
		time.ns[part] = analysis->offsets[part] +
				analysis->population[part] * clock_of(analysis->clocks, part);
		rest -= time.ns[part];
	}
	time.ns[PART_OTHER] = rest;
	return time;
}

/* `sign` is 1 to join a part and -1 to leave it. The sums wrap, and come right when read. */
static void count_in(struct analysis *analysis, int part, int64_t sign)
{
	if (part == PART_NONE)
		return;
	analysis->population[part] += (uint64_t)sign;
	analysis->offsets[part] -= (uint64_t)sign * clock_of(analysis->clocks, part);
	analysis->alive += (uint64_t)sign;
	analysis->alive_offset -= (uint64_t)sign * analysis->clocks.counted;
}

void split__enter(struct analysis *analysis, struct timed_thread *thread, int part)
{
	thread->row.time = split__of_thread(analysis, thread);
	count_in(analysis, thread->part, -1);
	thread->part = thread->traced ? (uint8_t)part : PART_NONE;
	thread->since = analysis->clocks;
	thread->since_ns = analysis->now;
	count_in(analysis, thread->part, 1);
}

static int part_of(struct blocking blocking)
{
	static const uint8_t parts[WAIT_KINDS] = {
		[WAIT_OTHER] = PART_OTHER, [WAIT_INPUT] = PART_INPUT, [WAIT_OUTPUT] = PART_OUTPUT,
		[WAIT_LOCK] = PART_LOCK,   [WAIT_CHILD] = PART_CHILD, [WAIT_SLEEP] = PART_SLEEP,
	};

	if (blocking.state == STATE_RUNNABLE || blocking.state == STATE_PREEMPTED)
		return PART_RUNNABLE;
	if (blocking.state == STATE_DEAD || blocking.state == STATE_ZOMBIE)
		return PART_NONE;
	return parts[blocking.wait];
}

static bool is_blocked(const struct timed_thread *thread)
{
	return thread->part > PART_RUNNABLE && thread->part != PART_NONE;
}

/* The list is short, so a newcomer takes the last place if its one wait outweighs what is there. */
static void credit_waker(struct analysis *analysis, struct timed_thread *thread, uint32_t tid)
{
	const struct timed_thread *waker = analysis__thread(analysis, tid);
	uint64_t waited = analysis->clocks.trusted - thread->since.trusted;
	struct waker *wakers = thread->row.wakers;
	int at = 0;

	/* Nobody keeps a sleeper waiting. */
	if (!waited || thread->part == PART_SLEEP)
		return;
	while (at < MAX_WAKERS - 1 && wakers[at].wait_ns && wakers[at].tid != tid)
		at++;
	if (wakers[at].tid != tid && wakers[at].wait_ns >= waited)
		return;
	wakers[at].wait_ns = waited + (wakers[at].tid == tid ? wakers[at].wait_ns : 0);
	wakers[at].tid = tid;
	if (waker)
		memcpy(wakers[at].name, waker->row.name, sizeof(wakers[at].name));
	else
		snprintf(wakers[at].name, sizeof(wakers[at].name), "%s",
			 tid ? UNKNOWN_NAME : INTERRUPT_NAME);
	for (; at && wakers[at - 1].wait_ns < wakers[at].wait_ns; at--) {
		struct waker longer = wakers[at];

		wakers[at] = wakers[at - 1];
		wakers[at - 1] = longer;
	}
}

static void note_run_queue_wait(struct analysis *analysis, const struct timed_thread *thread)
{
	uint64_t waited = analysis->clocks.trusted - thread->since.trusted;

	if (!is_counting(analysis))
		return;
	analysis__check(analysis, histogram__add(&analysis->report->run_queue, waited));
	if (waited > analysis->report->slowest[SLOW_RUN_QUEUE][MAX_SLOWEST - 1].duration_ns)
		analysis__note_slow(analysis, SLOW_RUN_QUEUE,
				    (struct instance){ .tid = thread->row.tid,
						       .start_ns = thread->since_ns,
						       .duration_ns = waited });
}

void split__switch(struct analysis *analysis, const struct event *event)
{
	struct timed_thread *prev = analysis__thread(analysis, event->tid);
	struct timed_thread *next = analysis__thread(analysis, event->switched.next_tid);

	analysis->report->has_sched = true;
	if (prev)
		split__enter(analysis, prev, part_of(event->switched.prev));
	if (!next)
		return;
	if (next->part == PART_RUNNABLE)
		note_run_queue_wait(analysis, next);
	else if (is_blocked(next) && next->early_waker)
		credit_waker(analysis, next, next->early_waker - 1);
	next->early_waker = 0;
	split__enter(analysis, next, PART_RUNNING);
}

void split__waking(struct analysis *analysis, const struct event *event)
{
	struct timed_thread *thread = analysis__thread(analysis, event->tid);
	uint32_t waker = event->waking.context == WAKE_BY_THREAD ? event->waking.waker_tid : 0;

	if (thread && is_blocked(thread)) {
		credit_waker(analysis, thread, waker);
		split__enter(analysis, thread, PART_RUNNABLE);
	} else if (thread) {
		thread->early_waker = waker + 1;
	}
}

void split__state(struct analysis *analysis, const struct event *event)
{
	struct timed_thread *thread = analysis__thread(analysis, event->tid);

	analysis->report->has_sched = true;
	if (thread)
		split__enter(analysis, thread, part_of(event->state));
}
