/* Stacks go to the resolver with their weights, and come back a little later with names. */
#include <string.h>

#include "base/util.h"
#include "live/stitch/state.h"

static void submit(struct stitcher *stitcher, const struct thread *thread,
		   struct sample_facts facts, const void *record, size_t size)
{
	facts.pid = thread->info.pid;
	facts.tid = thread->tid;
	/* Perfetto must not hear of a thread before its birth. */
	facts.at_ns = MAX(facts.at_ns, thread->announced_ts + 1);
	if (resolver__submit(stitcher->config.resolver, &facts, record, size))
		stitcher->stacks.submitted++;
	else
		stitcher->unplaced_loss[LOSS_SAMPLES]++;
}

void samples__record(struct stitcher *stitcher, uint32_t cpu, const struct record_stack *record,
		     size_t size)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);

	if (!thread || !stitcher->config.resolver)
		return;
	if (!(record->head.flags & STACK_OF_BLOCK)) {
		submit(stitcher, thread,
		       (struct sample_facts){ .cpu = (uint16_t)cpu,
					      .at_ns = stitcher->record_ts,
					      .weight_ns = stitcher->config.sample_period_ns },
		       record, size);
	} else if (thread->blocked_since) {
		thread->blocked_stack.size = 0;
		buffer__append(&thread->blocked_stack, record, size);
	}
}

void samples__mapping(struct stitcher *stitcher, const struct record_mapping *record)
{
	const struct process *process = idmap__get(&stitcher->processes, record->head.tid);

	/* COMMAND may be found only at the end of its exec, and is then read from /proc. */
	if (process && process->traced && stitcher->config.resolver)
		resolver__add_mapping(stitcher->config.resolver, record);
}

void samples__end_block(struct stitcher *stitcher, struct thread *thread)
{
	uint64_t end = thread->woken_at ? thread->woken_at : stitcher->record_ts;
	struct sample_facts facts = {
		.blocked = true,
		.at_ns = thread->blocked_since,
		.weight_ns = end - MIN(end, thread->blocked_since),
	};

	if (facts.weight_ns >= stitcher->config.long_block_ns && thread->blocked_stack.size)
		submit(stitcher, thread, facts, thread->blocked_stack.data,
		       thread->blocked_stack.size);
	else if (facts.weight_ns >= 2 * stitcher->config.long_block_ns &&
		 thread->block_was_seen_to_begin)
		stitcher->unplaced_loss[LOSS_SAMPLES]++;
	thread->blocked_since = 0;
	buffer__free(&thread->blocked_stack);
}

static void emit_resolved(void *context, const struct resolved_stack *stack)
{
	struct stitcher *stitcher = context;
	struct stack_frame frames[MAX_STACK_DEPTH];
	struct sample sample = { stack->facts.pid,	 stack->facts.blocked, stack->facts.at_ns,
				 stack->facts.weight_ns, stack->depth,	       frames };
	struct event event = { .kind = EVENT_SAMPLE,
			       .cpu = stack->facts.cpu,
			       .tid = stack->facts.tid,
			       .sample = &sample };
	const char *text = stack->texts;

	for (uint32_t i = stack->depth; i-- > 0;) {
		const struct name **fields[] = { &frames[i].function, &frames[i].module,
						 &frames[i].build_id };

		for (size_t field = 0; field < ARRAY_SIZE(fields);
		     field++, text += strlen(text) + 1)
			*fields[field] = names__intern(stitcher->config.names, text);
	}
	emit(stitcher, &event);
	stitcher->totals.samples++;
	stitcher->stacks.collected++;
}

static void note_progress(struct stack_progress *stacks, uint64_t now)
{
	if (stacks->collected < stacks->goal)
		return;
	stacks->collected_until = stacks->collected == stacks->submitted ? now : stacks->goal_ts;
	stacks->goal = stacks->submitted;
	stacks->goal_ts = now;
}

void samples__emit(struct stitcher *stitcher, bool finish)
{
	struct thread *thread;

	if (!stitcher->config.resolver) {
		note_progress(&stitcher->stacks, stitcher->now);
		return;
	}
	if (finish) {
		idmap__for_each (&stitcher->threads, thread) {
			/* Its stack could not be taken if it was woken just as recording ended. */
			thread->block_was_seen_to_begin = false;
			if (thread->blocked_since)
				samples__end_block(stitcher, thread);
			resolver__collect(stitcher->config.resolver, true, emit_resolved, stitcher);
		}
	}
	resolver__collect(stitcher->config.resolver, finish, emit_resolved, stitcher);
	note_progress(&stitcher->stacks, stitcher->now);
}
