/* Which thread is on each CPU. Every change is emitted as a switch. */
#pragma once

#include "live/stitch/emit.h"
#include "live/stitch/samples.h"
#include "model/wait.h"

static inline void cpus__emit_switch(struct stitcher *stitcher, uint32_t cpu,
				     struct blocking prev_blocking, struct thread *next,
				     enum vacancy vacancy)
{
	struct thread *prev = stitcher->cpus[cpu].current;
	struct event event = {
		.kind = EVENT_SWITCH,
		.cpu = (uint16_t)cpu,
		.switched = { .next_prio = DEFAULT_PRIO, .vacancy = vacancy },
	};

	if (prev) {
		event.tid = prev->tid;
		event.switched.prev = prev_blocking;
		prev->cpu = NO_CPU;
	} else if (resource__is(prev_blocking.resource, RESOURCE_CPU)) {
		event.switched.prev.resource = prev_blocking.resource;
	}
	if (next) {
		event.switched.next_tid = next->tid;
		event.switched.next_prio = next->prio;
		event.switched.vacancy = VACANT_UNTRACED;
		next->cpu = cpu;
		next->state_known = true;
		next->is_blocked = false;
		if (next->blocked_since)
			samples__end_block(stitcher, next);
	}
	stitcher->cpus[cpu].current = next;
	emit(stitcher, &event);
}

void cpus__place(struct stitcher *stitcher, uint32_t cpu, struct thread *thread);
void cpus__place_late(struct stitcher *stitcher, uint32_t cpu, struct thread *thread);
void cpus__evict(struct stitcher *stitcher, struct thread *thread, enum thread_state state);

/* A record that a thread made proves where it runs. */
static inline void cpus__see_running(struct stitcher *stitcher, uint32_t cpu, struct thread *thread)
{
	if (thread->cpu != cpu && stitcher->config.sched && cpu != NO_CPU)
		cpus__place_late(stitcher, cpu, thread);
}
