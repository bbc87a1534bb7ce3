#include "live/stitch/cpus.h"

void cpus__evict(struct stitcher *stitcher, struct thread *thread, enum thread_state state)
{
	if (thread->cpu != NO_CPU)
		cpus__emit_switch(stitcher, thread->cpu, (struct blocking){ .state = state }, NULL,
				  VACANT_UNTRACED);
}

void cpus__place(struct stitcher *stitcher, uint32_t cpu, struct thread *thread)
{
	cpus__evict(stitcher, thread, STATE_UNKNOWN);
	cpus__emit_switch(stitcher, cpu, (struct blocking){ .state = STATE_UNKNOWN }, thread,
			  VACANT_UNTRACED);
	stitcher->cpus[cpu].current_known = true;
}

/* If both the thread and the CPU were being followed, the kernel did not report the switch. */
void cpus__place_late(struct stitcher *stitcher, uint32_t cpu, struct thread *thread)
{
	const struct cpu *this_cpu = &stitcher->cpus[cpu];

	if (thread->state_known && this_cpu->current_known && !this_cpu->in_gap)
		stitcher->totals.omitted[OMITTED_HIDDEN_SWITCHES]++;
	cpus__place(stitcher, cpu, thread);
}
