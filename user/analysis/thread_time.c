#include "analysis/thread_time.h"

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
	if (thread->share != SHARE_NONE)
		time.share_ns[thread->share] += thread_time__in_part(analysis, thread);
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
	for (int share = 0; share < SHARES; share++)
		time.share_ns[share] = analysis->share_offsets[share] +
				       analysis->share_population[share] * analysis->clocks.trusted;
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

static void count_in_share(struct host_analysis *analysis, int share, int64_t sign, uint64_t as_of)
{
	if (share == SHARE_NONE)
		return;
	analysis->share_population[share] += (uint64_t)sign;
	analysis->share_offsets[share] -= (uint64_t)sign * as_of;
}

void thread_time__enter(struct host_analysis *analysis, struct timed_thread *thread, int part)
{
	thread->row.time = thread_time__of_thread(analysis, thread);
	count_in(analysis, thread->part, -1);
	count_in_share(analysis, thread->share, -1, analysis->clocks.trusted);
	thread->share = SHARE_NONE;
	thread->part = thread->traced ? (uint8_t)part : PART_NONE;
	thread->since = analysis->clocks;
	thread->since_ns = analysis->now;
	count_in(analysis, thread->part, 1);
}

void thread_time__set_share(struct host_analysis *analysis, struct timed_thread *thread, int share)
{
	count_in_share(analysis, thread->share, -1, thread->since.trusted);
	thread->share = (uint8_t)share;
	count_in_share(analysis, thread->share, 1, thread->since.trusted);
}
