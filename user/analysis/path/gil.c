#include "analysis/path/gil.h"

/* Handing the GIL over takes a few short waits, for its own mutexes and conditions. */
#define MAX_HANDOVER_TURNS 8

void gil__note_timeout(struct followed_thread *thread)
{
	thread->gil_timed_out = false;
	thread->process->gil_wait = thread->turn;
	thread->process->gil_waiter = thread->id;
}

/* The thread's turn at that time, or 0 if it was blocked then. */
static uint32_t busy_turn_at(struct graph *graph, const struct followed_thread *thread, uint64_t ts)
{
	uint32_t id = thread->turn;

	for (int i = 0; i < MAX_HANDOVER_TURNS && id; i++) {
		struct turn turn = graph__turn(graph, id);

		if (turn.blocked_ns < ts)
			return turn.woken_ns < ts ? id : 0;
		id = turn.previous;
	}
	return 0;
}

void gil__note_block(struct graph *graph, const struct followed_thread *thread,
		     const struct resource *resource)
{
	struct followed_process *process = thread->process;
	struct turn wait;

	if (!process->gil_wait || resource__is(resource, RESOURCE_MUTEX))
		return;
	if (process->gil_waiter == thread->id && !resource__is(resource, RESOURCE_GIL))
		process->gil_wait = 0;
	if (process->gil_waiter == thread->id || !resource__is(resource, RESOURCE_GIL))
		return;
	wait = graph__turn(graph, process->gil_wait);
	wait.rule = RULE_HOLDER;
	wait.waker = busy_turn_at(graph, thread, wait.woken_ns);
	if (!wait.waker)
		return;
	*(struct turn *)graph__row(graph, &graph->turns, process->gil_wait, true) = wait;
	process->gil_wait = 0;
}
