/* One track for each CPU, from recordings that each see only their own threads on it. */
#include <errno.h>

#include "base/log.h"
#include "timeline/unite/state.h"

#define DEFAULT_PRIO 120

struct shared_cpu {
	uint16_t number;
	uint32_t current, last_teller;
	uint8_t vacancy;
	/*
	 * One recording has seen a thread arrive, and another is about to say why `current` left.
	 */
	bool has_arrival;
	struct event arrival;
};

static struct shared_cpu *find_cpu(struct uniter *uniter, uint16_t number)
{
	struct shared_cpu *cpu = idmap__get(&uniter->cpus, number);

	if (!cpu && !(cpu = idmap__put_new(&uniter->cpus, number, sizeof(*cpu))))
		uniter->error = log__out_of_memory();
	else
		cpu->number = number;
	return cpu;
}

static void emit_switch(struct uniter *uniter, struct shared_cpu *cpu, struct event event)
{
	struct shared_thread *prev = uniter__thread(uniter, cpu->current);
	struct shared_thread *next = uniter__thread(uniter, event.switched.next_tid);

	if (event.tid != cpu->current)
		event.switched.prev =
			(struct blocking){ .state = cpu->current ? STATE_UNKNOWN : 0 };
	event.tid = cpu->current;
	cpu->has_arrival = false;
	if (prev)
		prev->cpu = NULL;
	if (next) {
		shared_cpus__evict(uniter, next);
		next->cpu = cpu;
		next->state_is_known = true;
	}
	cpu->current = event.switched.next_tid;
	cpu->vacancy = event.switched.vacancy;
	cpu->last_teller = uniter->recording;
	uniter__emit(uniter, event);
}

void shared_cpus__evict(struct uniter *uniter, struct shared_thread *thread)
{
	struct shared_cpu *cpu = thread->cpu;

	if (cpu)
		emit_switch(uniter, cpu,
			    cpu->has_arrival
				    ? cpu->arrival
				    : (struct event){ .kind = EVENT_SWITCH,
						      .cpu = cpu->number,
						      .switched.next_prio = DEFAULT_PRIO });
}

/* Of a switch to no traced thread. */
static bool is_news(const struct uniter *uniter, const struct shared_cpu *cpu,
		    const struct event *event)
{
	if (cpu->current)
		return event->tid == cpu->current;
	if (!event->tid && cpu->last_teller == uniter->recording)
		return true;
	return event->switched.vacancy != cpu->vacancy &&
	       (!event->tid || event->switched.vacancy == VACANT_IDLE);
}

void shared_cpus__switch(struct uniter *uniter, const struct event *event)
{
	struct shared_cpu *cpu = find_cpu(uniter, event->cpu);
	uint32_t next = event->switched.next_tid;
	const struct shared_thread *current;
	struct event told = *event;

	if (!cpu)
		return;
	if (cpu->has_arrival && event->tid == cpu->arrival.switched.next_tid)
		emit_switch(uniter, cpu, cpu->arrival);
	if (next ? next == cpu->current : !is_news(uniter, cpu, event))
		return;
	current = uniter__thread(uniter, cpu->current);
	if (event->tid != cpu->current && current &&
	    shared_tasks__traced_by_another(uniter, current)) {
		cpu->has_arrival = true;
		cpu->arrival = *event;
		return;
	}
	if (cpu->has_arrival && !next) {
		told.switched = cpu->arrival.switched;
		told.switched.prev = event->switched.prev;
	}
	emit_switch(uniter, cpu, told);
}

static uint64_t gap_key(const struct uniter *uniter, uint16_t cpu)
{
	return (uint64_t)uniter->recording * MAX_CPUS + cpu;
}

void shared_cpus__gap(struct uniter *uniter, const struct event *event)
{
	struct shared_cpu *cpu = find_cpu(uniter, event->cpu);

	if (!cpu)
		return;
	if (event->kind == EVENT_GAP_END)
		idmap__remove(&uniter->gaps, gap_key(uniter, event->cpu));
	else if (idmap__put(&uniter->gaps, gap_key(uniter, event->cpu), cpu))
		uniter->error = log__out_of_memory();
	uniter__emit(uniter, *event);
}

void shared_cpus__leave(struct uniter *uniter)
{
	static const uint64_t nothing[LOSS_KINDS];
	struct shared_cpu *cpu;

	idmap__for_each (&uniter->cpus, cpu)
		if (idmap__remove(&uniter->gaps, gap_key(uniter, cpu->number)))
			uniter__emit(uniter, (struct event){ .kind = EVENT_GAP_END,
							     .cpu = cpu->number,
							     .lost = nothing });
}
