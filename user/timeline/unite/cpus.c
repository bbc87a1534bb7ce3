#include "timeline/unite/cpus.h"

#include <errno.h>

#include "base/log.h"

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

static struct shared_cpu *find_cpu(struct story *story, struct shared_cpus *cpus, uint16_t number)
{
	struct shared_cpu *cpu = idmap__get(&cpus->by_number, number);

	if (!cpu)
		cpu = idmap__put_new(&cpus->by_number, number, sizeof(*cpu));
	if (!cpu)
		story->error = log__out_of_memory();
	else
		cpu->number = number;
	return cpu;
}

static void emit_switch(struct story *story, struct shared_cpu *cpu, struct event event)
{
	struct shared_thread *prev = shared_thread__find(story, cpu->current);
	struct shared_thread *next = shared_thread__find(story, event.switched.next_tid);

	if (event.tid != cpu->current)
		event.switched.prev =
			(struct blocking){ .state = cpu->current ? STATE_UNKNOWN : 0 };
	event.tid = cpu->current;
	cpu->has_arrival = false;
	if (prev)
		prev->cpu = NULL;
	if (next) {
		shared_cpus__evict(story, next);
		next->cpu = cpu;
		next->has_thread_state = true;
	}
	cpu->current = event.switched.next_tid;
	cpu->vacancy = event.switched.vacancy;
	cpu->last_teller = story->recording;
	story__emit(story, event);
}

void shared_cpus__evict(struct story *story, struct shared_thread *thread)
{
	struct shared_cpu *cpu = thread->cpu;

	if (!cpu)
		return;
	if (cpu->has_arrival)
		emit_switch(story, cpu, cpu->arrival);
	else
		emit_switch(story, cpu,
			    (struct event){ .kind = EVENT_SWITCH,
					    .cpu = cpu->number,
					    .switched.next_prio = DEFAULT_PRIO });
}

/* Whether a switch says anything that the story has not told yet. */
static bool is_news(const struct story *story, const struct shared_cpu *cpu,
		    const struct event *event)
{
	if (event->switched.next_tid)
		return event->switched.next_tid != cpu->current;
	if (cpu->current)
		return event->tid == cpu->current;
	if (!event->tid && cpu->last_teller == story->recording)
		return true;
	return event->switched.vacancy != cpu->vacancy &&
	       (!event->tid || event->switched.vacancy == VACANT_IDLE);
}

void shared_cpus__switch(struct story *story, struct shared_cpus *cpus, const struct event *event)
{
	struct shared_cpu *cpu = find_cpu(story, cpus, event->cpu);
	uint32_t next = event->switched.next_tid;
	const struct shared_thread *current;
	struct event told = *event;

	if (!cpu)
		return;
	if (cpu->has_arrival && event->tid == cpu->arrival.switched.next_tid)
		emit_switch(story, cpu, cpu->arrival);
	if (!is_news(story, cpu, event))
		return;
	current = shared_thread__find(story, cpu->current);
	if (event->tid != cpu->current && current &&
	    shared_thread__is_traced_by_another(story, current)) {
		cpu->has_arrival = true;
		cpu->arrival = *event;
		cpu->arrival.switched.prev.resource = NULL;
		return;
	}
	if (cpu->has_arrival && !next) {
		told.switched = cpu->arrival.switched;
		told.switched.prev = event->switched.prev;
	}
	emit_switch(story, cpu, told);
}

static uint64_t gap_key(const struct story *story, uint16_t cpu)
{
	return (uint64_t)story->recording * MAX_CPUS + cpu;
}

void shared_cpus__gap(struct story *story, struct shared_cpus *cpus, const struct event *event)
{
	struct shared_cpu *cpu = find_cpu(story, cpus, event->cpu);

	if (!cpu)
		return;
	if (event->kind == EVENT_GAP_END)
		idmap__remove(&cpus->gaps, gap_key(story, event->cpu));
	else if (idmap__put(&cpus->gaps, gap_key(story, event->cpu), cpu))
		story->error = log__out_of_memory();
	story__emit(story, *event);
}

void shared_cpus__leave(struct story *story, struct shared_cpus *cpus)
{
	static const uint64_t nothing[LOSS_KINDS];
	struct shared_cpu *cpu;

	idmap__for_each (&cpus->by_number, cpu)
		if (idmap__remove(&cpus->gaps, gap_key(story, cpu->number)))
			story__emit(story, (struct event){ .kind = EVENT_GAP_END,
							   .cpu = cpu->number,
							   .lost = nothing });
}

void shared_cpus__free(struct shared_cpus *cpus)
{
	idmap__clear(&cpus->by_number, free);
	idmap__clear(&cpus->gaps, NULL);
}
