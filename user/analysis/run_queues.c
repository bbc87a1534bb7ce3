#include "analysis/run_queues.h"

#include "analysis/slowest.h"
#include "analysis/thread_time.h"

static void note_wait(struct host_analysis *analysis, const struct timed_thread *thread)
{
	uint64_t waited = thread_time__in_part(analysis, thread);

	host_analysis__check(analysis, histogram__add(&analysis->report->run_queue, waited));
	if (slowest__admits(analysis, SLOW_RUN_QUEUE, waited))
		slowest__add(analysis, SLOW_RUN_QUEUE,
			     (struct instance){ .tid = thread->row.tid,
						.start_ns = thread->since_ns,
						.duration_ns = waited,
						.weight = waited,
						.is_throttled = thread->share == SHARE_THROTTLED });
}

/* A lower bound, since only the last few stretches are remembered. */
static uint64_t untraced_since(const struct timed_cpu *cpu, uint64_t since)
{
	uint64_t total = 0;

	for (size_t i = 0; i < REMEMBERED_STRETCHES; i++)
		if (cpu->untraced[i].end > since)
			total += cpu->untraced[i].end - MAX(cpu->untraced[i].begin, since);
	return total;
}

void run_queues__switch(struct host_analysis *analysis, const struct event *event,
			const struct live_thread *next)
{
	struct timed_cpu *cpu = vector__reach(&analysis->cpus, event->cpu);
	const struct timed_thread *thread = slot_of(next, analysis->slot.thread);
	uint64_t now = analysis->clocks.trusted;

	if (!cpu) {
		host_analysis__check(analysis, -ENOMEM);
		return;
	}
	if (resource__is(event->switched.prev.resource, RESOURCE_CPU)) {
		cpu->untraced[cpu->stretch_count++ % REMEMBERED_STRETCHES] =
			(struct stretch){ cpu->switched, now };
		cpu->last_untraced = now;
	}
	cpu->switched = now;
	if (!next || thread->part != PART_RUNNABLE || !host_analysis__is_counting(analysis))
		return;
	note_wait(analysis, thread);
	if (thread->share == SHARE_NONE && cpu->last_untraced > thread->since.trusted) {
		union resource_space space;

		host_analysis__count_wait(analysis, next,
					  resource__make(&space,
							 (struct resource){ .kind = RESOURCE_CPU },
							 UNTRACED_WORK),
					  untraced_since(cpu, thread->since.trusted));
	}
}
