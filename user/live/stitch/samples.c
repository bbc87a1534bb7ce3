#include "live/stitch/samples.h"

#include <string.h>

#include "base/util.h"
#include "live/stitch/lookup.h"

static void submit(struct stitcher *stitcher, const struct thread *thread,
		   struct sample_facts facts, const struct record_stack *record, size_t size)
{
	struct stack_sink *stacks = stitcher->config.stacks;

	stitcher->totals.stacks_taken[facts.kind]++;
	if (record->head.flags & STACK_HAD_NO_ROOM) {
		stitcher->totals.stacks_without_room++;
		stitcher->unplaced_loss[LOSS_SAMPLES]++;
		return;
	}
	facts.pid = thread->info.pid;
	facts.tid = thread->tid;
	facts.at_ns = MAX(facts.at_ns, thread->announced_ts);
	stacks->add_stack(stacks, &facts, record, size);
}

static void submit_block(struct stitcher *stitcher, struct thread *thread,
			 const struct record_stack *record, size_t size)
{
	struct sample_facts facts = { .kind = SAMPLE_BLOCKED,
				      .at_ns = thread->stackless_since,
				      .weight_ns = thread->stackless_ns };

	if (facts.weight_ns)
		submit(stitcher, thread, facts, record, size);
	thread->stackless_ns = 0;
}

/* It follows the wake-up, and the woken thread cannot run before it has been sent. */
static void submit_waking(struct stitcher *stitcher, const struct thread *waker,
			  const struct record_stack *record, size_t size)
{
	struct sample_facts facts = { .kind = SAMPLE_WAKING };
	const struct thread *woken;

	if (record->head.flags & STACK_HAD_NO_ROOM) {
		submit(stitcher, waker, facts, record, size);
		return;
	}
	woken = traced_thread(stitcher, record->woken_tid);
	if (!woken || !woken->blocked_since ||
	    woken->woken_at < woken->blocked_since + stitcher->config.long_block_ns)
		return;
	facts.woken_tid = woken->tid;
	facts.at_ns = woken->woken_at;
	facts.weight_ns = woken->woken_at - woken->blocked_since;
	submit(stitcher, waker, facts, record, size);
}

void samples__record(struct stitcher *stitcher, uint32_t cpu, const struct record_stack *record,
		     size_t size)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);

	if (!thread || !stitcher->config.stacks)
		return;
	if (record->head.flags & STACK_OF_WAKER) {
		submit_waking(stitcher, thread, record, size);
	} else if (record->head.flags & STACK_AFTER_BLOCK) {
		submit_block(stitcher, thread, record, size);
	} else if (!(record->head.flags & STACK_OF_BLOCK)) {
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

/* With the padding that a record has in its stream. */
static size_t size_of_mapping(const struct record_mapping *record)
{
	return sizeof(*record) + (strlen(record->path) / sizeof(uint64_t) + 1) * sizeof(uint64_t);
}

void samples__mapping(struct stitcher *stitcher, const struct record_mapping *record)
{
	const struct process *process = idmap__get(&stitcher->processes, record->head.tid);

	if (!stitcher->config.stacks)
		return;
	if (process && process->traced)
		stitcher->config.stacks->add_mapping(stitcher->config.stacks, record);
	else if (process ? process->info.is_command
			 : record->head.tid == stitcher->config.command_pid)
		buffer__append(&stitcher->early_mappings, record, size_of_mapping(record));
}

/* COMMAND may be found only at the end of its exec, and be gone before /proc is read. */
void samples__add_process(struct stitcher *stitcher, const struct sampled_process *process,
			  bool is_command)
{
	struct stack_sink *stacks = stitcher->config.stacks;
	struct buffer *early = &stitcher->early_mappings;

	stacks->add_process(stacks, process);
	if (!is_command)
		return;
	for (size_t at = 0; at < early->size;) {
		const struct record_mapping *record = (const void *)(early->data + at);

		stacks->add_mapping(stacks, record);
		at += size_of_mapping(record);
	}
	buffer__free(early);
}

void samples__code(struct stitcher *stitcher, const struct record_code *record)
{
	const struct thread *thread = traced_thread(stitcher, record->head.tid);
	struct stack_sink *stacks = stitcher->config.stacks;

	if (stacks)
		stacks->add_code(stacks, thread ? thread->info.pid : 0, record);
}

void samples__end_block(struct stitcher *stitcher, struct thread *thread)
{
	uint64_t end = thread->woken_at ? thread->woken_at : stitcher->record_ts;
	uint64_t length = end - MIN(end, thread->blocked_since);

	thread->stackless_since = thread->blocked_since;
	thread->stackless_ns = length >= stitcher->config.long_block_ns ? length : 0;
	/* The kernel's measure of a block may be a little shorter. */
	thread->stack_is_owed =
		thread->block_was_seen_to_begin && length >= 2 * stitcher->config.long_block_ns;
	if (thread->blocked_stack.size)
		submit_block(stitcher, thread, (const void *)thread->blocked_stack.data,
			     thread->blocked_stack.size);
	thread->blocked_since = 0;
	buffer__free(&thread->blocked_stack);
}

void samples__stop_waiting(struct stitcher *stitcher, struct thread *thread)
{
	if (thread->stackless_ns && thread->stack_is_owed) {
		stitcher->totals.stacks_unseen++;
		stitcher->unplaced_loss[LOSS_SAMPLES]++;
	}
	thread->stackless_ns = 0;
}

void samples__finish(struct stitcher *stitcher)
{
	struct thread *thread;

	if (!stitcher->config.stacks)
		return;
	stitcher->config.stacks->begin_last_stacks(stitcher->config.stacks);
	idmap__for_each (&stitcher->threads, thread) {
		samples__stop_waiting(stitcher, thread);
		if (thread->blocked_since)
			samples__end_block(stitcher, thread);
	}
}
