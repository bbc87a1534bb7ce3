/*
 * The stacks of long blocks, and of their wakers. A blocked thread's stack does not change, so it
 * is taken when the thread comes back, and a short block costs only a note of its time. Without a
 * hook there, every block's stack is taken as it begins, and kept until its length is known.
 */
#pragma once

#include "stacks.h"

/* A note is the time at which a block began, with the rest of the tid and a state at its end. */
#define NOTE_IS_BLOCKED 1
#define NOTE_WANTS_STACK 2
#define NOTE_STATE_BITS 2
#define NOTE_TAG_MASK 0xffULL

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} block_notes SEC(".maps") __weak;

#define KEPT_STACK_COPY (5 * STACK_PAGE)

struct kept_stack {
	struct record head;
	__u8 rest[STACK_HEAD_SIZE - sizeof(struct record) + KEPT_STACK_COPY +
		  MAX_PYTHON_FRAMES * sizeof(struct python_frame)];
};

/* By the task's address. When it is full, the collector sees long blocks with no stack. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct kept_stack);
} blocked_stacks SEC(".maps") __weak;

static __always_inline __u64 *note_of(__u32 tid)
{
	__u32 index = tid % BLOCK_NOTES;

	return bpf_map_lookup_elem(&block_notes, &index);
}

static __always_inline __u64 note_tag(__u32 tid, __u32 state)
{
	return tid / BLOCK_NOTES << NOTE_STATE_BITS | state;
}

static __always_inline bool note_is(__u64 note, __u32 tid, __u32 state)
{
	return (note & NOTE_TAG_MASK) == note_tag(tid, state);
}

static __always_inline bool is_long_since(__u64 note, __u64 now)
{
	return now - (note & ~NOTE_TAG_MASK) >= settings.long_block_ns;
}

static __always_inline void keep_stack_of_block(void *context, struct task_struct *task)
{
	__u32 index = work_of_cpu(STACK_SLOT_SCHEDULER);
	struct stack_work *work = stack_work(index);
	__u64 key = (__u64)task;
	struct kept_stack *kept;

	if (!work)
		return;
	take_stack(context, index, &work->stack, STACK_OF_BLOCK, KEPT_STACK_COPY);
	work->stack.head.ts = bpf_ktime_get_boot_ns();
	kept = bpf_map_lookup_elem(&blocked_stacks, &key);
	if (kept)
		bpf_probe_read_kernel(kept, bounded(STACK_SIZE(&work->stack), sizeof(*kept)),
				      &work->stack);
	else
		bpf_map_update_elem(&blocked_stacks, &key, &work->stack, BPF_ANY);
}

static __always_inline void send_kept_stack(struct task_struct *task, bool is_long)
{
	__u64 key = (__u64)task, blocked_at, size;
	struct kept_stack *kept = bpf_map_lookup_elem(&blocked_stacks, &key);

	if (!kept || !kept->head.ts)
		return;
	blocked_at = kept->head.ts;
	kept->head.ts = bpf_ktime_get_boot_ns();
	kept->head.tid = task->pid;
	if (is_long || kept->head.ts - blocked_at >= settings.long_block_ns) {
		size = size_to_send((struct record_stack *)kept);
		ring_send(&kept->head, bounded(size, sizeof(*kept)), RECORD_LOSS_SAMPLES);
	}
	kept->head.ts = 0;
}

/* Before the switch's record, as the collector ends a block there. */
static __always_inline void keep_stacks_at_switch(void *context, struct task_struct *prev,
						  bool prev_blocks, struct task_struct *next,
						  bool next_is_traced)
{
	if (next_is_traced)
		send_kept_stack(next, false);
	if (prev_blocks)
		keep_stack_of_block(context, prev);
}

static __always_inline void note_block(__u32 tid, __u64 ts)
{
	__u64 *note = note_of(tid);

	if (note)
		*note = (ts & ~NOTE_TAG_MASK) | note_tag(tid, NOTE_IS_BLOCKED);
}

/*
 * Returns whether the block was long. One with no note may have been: it began before recording,
 * or another thread took its note. The collector knows, and drops the stack if not.
 */
static __always_inline bool note_waking(struct task_struct *task, __u64 ts)
{
	__u32 tid = task->pid;
	__u64 *note = note_of(tid);

	if (!note)
		return false;
	if (likely(note_is(*note, tid, NOTE_IS_BLOCKED) && !is_long_since(*note, ts))) {
		*note = 0;
		return false;
	}
	if (task_is_on_cpu(task))
		return false;
	*note = note_tag(tid, NOTE_WANTS_STACK);
	return true;
}

/* Some kernels hide a few wake-ups, so a block may end without one. */
static __always_inline bool note_resumption(__u32 tid)
{
	__u64 *place = note_of(tid), note = place ? *place : 0;
	bool is_wanted = note_is(note, tid, NOTE_WANTS_STACK);

	if (!place || likely(!is_wanted && !note_is(note, tid, NOTE_IS_BLOCKED)))
		return false;
	*place = 0;
	return is_wanted || is_long_since(note, bpf_ktime_get_boot_ns());
}
