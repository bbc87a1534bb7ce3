#include "analysis/thread_time.h"

#include "analysis/slowest.h"
#include "analysis/wakers.h"

/* Running time counts in a gap too: events lost on another CPU do not put it in doubt. */
static uint64_t clock_of(struct clocks clocks, int part)
{
	return part == PART_RUNNING ? clocks.counted : clocks.trusted;
}

struct split thread_time__of_thread(const struct host_analysis *analysis,
				    const struct timed_thread *thread)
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

struct split thread_time__of_all(const struct host_analysis *analysis)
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

/*
 * `sign` is 1 to join a part and -1 to leave it. Offsets may wrap around, which cancels out
 * when the clock is added.
 */
static void count_in(struct host_analysis *analysis, int part, int64_t sign)
{
	if (part == PART_NONE)
		return;
	analysis->population[part] += (uint64_t)sign;
	analysis->offsets[part] -= (uint64_t)sign * clock_of(analysis->clocks, part);
	analysis->alive += (uint64_t)sign;
	analysis->alive_offset -= (uint64_t)sign * analysis->clocks.counted;
}

void thread_time__enter(struct host_analysis *analysis, struct timed_thread *thread, int part)
{
	thread->row.time = thread_time__of_thread(analysis, thread);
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

static void note_run_queue_wait(struct host_analysis *analysis, const struct timed_thread *thread)
{
	uint64_t waited = analysis->clocks.trusted - thread->since.trusted;

	if (!host_analysis__is_counting(analysis))
		return;
	host_analysis__check(analysis, histogram__add(&analysis->report->run_queue, waited));
	if (slowest__admits(analysis, SLOW_RUN_QUEUE, waited))
		slowest__add(analysis, SLOW_RUN_QUEUE,
			     (struct instance){ .tid = thread->row.tid,
						.start_ns = thread->since_ns,
						.duration_ns = waited });
}

void thread_time__switch(struct host_analysis *analysis, const struct event *event)
{
	struct timed_thread *prev = host_analysis__thread(analysis, event->tid);
	struct timed_thread *next = host_analysis__thread(analysis, event->switched.next_tid);

	analysis->report->has_sched = true;
	if (prev)
		thread_time__enter(analysis, prev, part_of(event->switched.prev));
	if (!next)
		return;
	if (next->part == PART_RUNNABLE)
		note_run_queue_wait(analysis, next);
	else if (is_blocked(next) && next->was_woken_early)
		wakers__credit(analysis, next, next->early_waker);
	next->was_woken_early = false;
	thread_time__enter(analysis, next, PART_RUNNING);
}

void thread_time__waking(struct host_analysis *analysis, const struct event *event)
{
	struct timed_thread *thread = host_analysis__thread(analysis, event->tid);
	uint32_t waker = event->waking.context == WAKE_BY_THREAD ? event->waking.waker_tid : 0;

	if (thread && is_blocked(thread)) {
		wakers__credit(analysis, thread, waker);
		thread_time__enter(analysis, thread, PART_RUNNABLE);
	} else if (thread) {
		thread->early_waker = waker;
		thread->was_woken_early = true;
	}
}

void thread_time__thread_state(struct host_analysis *analysis, const struct event *event)
{
	struct timed_thread *thread = host_analysis__thread(analysis, event->tid);

	analysis->report->has_sched = true;
	if (thread)
		thread_time__enter(analysis, thread, part_of(event->state));
}
