/* Takes the current task's stack. A block's stack is kept, and sent only if the block was long. */
#pragma once

#include "tracking.h"

#define STACK_HEAD_SIZE __builtin_offsetof(struct record_stack, user)

enum stack_slot {
	STACK_SLOT_SAMPLE,
	STACK_SLOT_LIST,
	STACK_SLOTS,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, STACK_SLOTS);
	__type(key, __u32);
	__type(value, struct record_stack);
} stack_scratch SEC(".maps") __weak;

/* By the task's address. When it is full, the collector sees long blocks with no stack. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct record_stack);
} blocked_stacks SEC(".maps") __weak;

static __always_inline struct record_stack *stack_space(__u32 slot)
{
	return bpf_map_lookup_elem(&stack_scratch, &slot);
}

static __always_inline void read_user_regs(struct pt_regs *user, struct record_stack *record)
{
	record->pc = BPF_CORE_READ(user, PC_REGISTER);
	record->sp = BPF_CORE_READ(user, sp);
	record->frame_pointer = BPF_CORE_READ(user, FRAME_REGISTER);
	record->extra = BPF_CORE_READ(user, EXTRA_REGISTER);
}

/* Page by page, since the stack may end, and a page that was never touched is not there. */
static __always_inline __u32 copy_user_stack(struct record_stack *record)
{
	__u64 first = STACK_PAGE - record->sp % STACK_PAGE;
	__u32 size = 0;

	first = bounded(first, STACK_PAGE);
	if (!bpf_probe_read_user(record->user, first, (void *)record->sp))
		size = first;
#pragma unroll
	for (__u64 page = 0; page < STACK_COPY_PAGES - 1; page++) {
		__u64 at = first + page * STACK_PAGE;

		if (!bpf_probe_read_user(record->user + at, STACK_PAGE, (void *)record->sp + at))
			size = at + STACK_PAGE;
	}
	return size;
}

static __always_inline void take_stack(void *context, struct record_stack *record, __u8 flags)
{
	long size = bpf_get_stack(context, record->kernel, sizeof(record->kernel), 0);

	record->head = (struct record){
		.type = RECORD_STACK,
		.flags = flags | (settings.copy_user_stacks ? STACK_IS_COPY : 0),
		.small = size > 0 ? (__u64)size / sizeof(__u64) : 0,
		.tid = bpf_get_current_pid_tgid(),
		.ts = bpf_ktime_get_boot_ns(),
	};
	record->user_size = 0;
	record->pc = 0;
	if (CURRENT_FIELD(flags) & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
		return;
	if (settings.copy_user_stacks) {
		read_user_regs(current_user_regs(), record);
		record->user_size = copy_user_stack(record);
	} else {
		size = bpf_get_stack(context, record->user, MAX_USER_FRAMES * sizeof(__u64),
				     BPF_F_USER_STACK);
		record->user_size = size > 0 ? size : 0;
	}
}

static __always_inline void send_stack(struct record_stack *record)
{
	ring_send(&record->head, STACK_HEAD_SIZE + bounded(record->user_size, sizeof(record->user)),
		  RECORD_LOSS_SAMPLES);
}

static __always_inline void keep_stack_of_block(void *context, struct task_struct *task)
{
	__u64 key = (__u64)task;
	struct record_stack *record = bpf_map_lookup_elem(&blocked_stacks, &key);

	if (!record) {
		/* A new entry needs a value to copy. Any will do, since take_stack fills it in. */
		struct record_stack *anything = stack_space(STACK_SLOT_LIST);

		if (!anything || bpf_map_update_elem(&blocked_stacks, &key, anything, BPF_ANY))
			return;
		record = bpf_map_lookup_elem(&blocked_stacks, &key);
	}
	if (record)
		take_stack(context, record, STACK_OF_BLOCK);
}

static __always_inline void send_stack_of_long_block(struct task_struct *task)
{
	__u64 key = (__u64)task, blocked_at;
	struct record_stack *record = bpf_map_lookup_elem(&blocked_stacks, &key);

	if (!record || !record->head.ts)
		return;
	blocked_at = record->head.ts;
	record->head.ts = bpf_ktime_get_boot_ns();
	record->head.tid = task->pid;
	if (record->head.ts - blocked_at >= settings.long_block_ns)
		send_stack(record);
	record->head.ts = 0;
}
