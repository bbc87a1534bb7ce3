/* Takes the current task's stack. */
#pragma once

#include "stack_work.h"
#include "tracking.h"

/* These take what needs no program's context, before and after the rest. */
int take_user_stack(__u32 index, __u32 flags, __u32 max_copy);
int append_python_frames(__u32 index);

/* Sends it, or else word that there was no room. */
int send_stack(__u32 index);

static __always_inline bool current_is_described(void)
{
	return (read_tags(current_tid()) & (TAG_TRACED | TAG_DESCRIBED)) ==
	       (TAG_TRACED | TAG_DESCRIBED);
}

static __always_inline bool current_has_user_stack(void)
{
	return !(CURRENT_FIELD(flags) & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING));
}

/* A sample's context begins with the registers, and the kernel has the upper half of memory. */
static __always_inline bool sampled_user_code(void *context)
{
	return (__s64)((struct pt_regs *)context)->PC_REGISTER > 0;
}

static __always_inline void take_stack(void *context, __u32 index, struct record_stack *record,
				       __u8 flags, __u32 max_copy)
{
	bool is_sample = !(flags & (STACK_OF_BLOCK | STACK_OF_WAKER));
	long size = 0;

	take_user_stack(index, flags, max_copy);
	if (!is_sample || !sampled_user_code(context))
		size = bpf_get_stack(context, record->kernel, sizeof(record->kernel), 0);
	record->head.small = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	if (!settings.copy_user_stacks && current_has_user_stack()) {
		size = bpf_get_stack(context, record->user, MAX_USER_FRAMES * sizeof(__u64),
				     BPF_F_USER_STACK);
		record->user_size = size > 0 ? size : 0;
	}
	append_python_frames(index);
}

/* Only the head goes if the rest has no room. */
static __always_inline __u64 size_to_send(struct record_stack *record)
{
	if (!(record->head.flags & STACK_HAD_NO_ROOM) && ring_has_room_for(STACK_SIZE(record)))
		return STACK_SIZE(record);
	record->head.flags |= STACK_HAD_NO_ROOM;
	return sizeof(record->head);
}

/* A ring that is full costs the target no copy. */
static __always_inline void take_and_send_stack(void *context, enum stack_slot slot, __u8 flags,
						__u32 woken_tid)
{
	__u32 index = work_of_cpu(slot);
	struct stack_work *work = stack_work(index);

	if (!work || work->is_busy)
		return;
	work->is_busy = true;
	if (ring_has_room_for(STACK_HEAD_SIZE))
		take_stack(context, index, &work->stack, flags, MAX_STACK_COPY);
	else
		work->stack.head.flags = flags | STACK_HAD_NO_ROOM;
	work->stack.woken_tid = woken_tid;
	send_stack(index);
	work->is_busy = false;
}
