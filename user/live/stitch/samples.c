#include "live/stitch/samples.h"

#include "base/util.h"
#include "live/stitch/lookup.h"

static void submit(struct stitcher *stitcher, const struct thread *thread,
		   struct sample_facts facts, const void *record, size_t size)
{
	struct stack_sink *stacks = stitcher->config.stacks;

	facts.pid = thread->info.pid;
	facts.tid = thread->tid;
	facts.at_ns = MAX(facts.at_ns, thread->announced_ts);
	stacks->add_stack(stacks, &facts, record, size);
}

void samples__record(struct stitcher *stitcher, uint32_t cpu, const struct record_stack *record,
		     size_t size)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);

	if (!thread || !stitcher->config.stacks)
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
	if (process && process->traced && stitcher->config.stacks)
		stitcher->config.stacks->add_mapping(stitcher->config.stacks, record);
}

void samples__end_block(struct stitcher *stitcher, struct thread *thread)
{
	uint64_t end = thread->woken_at ? thread->woken_at : stitcher->record_ts;
	struct sample_facts facts = {
		.kind = SAMPLE_BLOCKED,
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

void samples__finish(struct stitcher *stitcher)
{
	struct thread *thread;

	if (!stitcher->config.stacks)
		return;
	stitcher->config.stacks->begin_last_stacks(stitcher->config.stacks);
	idmap__for_each (&stitcher->threads, thread) {
		/* Its stack could not be taken if it was woken just as recording ended. */
		thread->block_was_seen_to_begin = false;
		if (thread->blocked_since)
			samples__end_block(stitcher, thread);
	}
}
