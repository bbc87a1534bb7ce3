/* The room in which a stack is taken. It is too large for a per-CPU map. */
#pragma once

#include "describer.h"
#include "python_state.h"
#include "ring.h"

/* A sample can interrupt the scheduler's programs. */
enum stack_slot {
	STACK_SLOT_SAMPLE,
	STACK_SLOT_SCHEDULER,
};

#define LIST_WORK 0

struct stack_work {
	struct python_walk python;
	__u32 is_busy;
	union {
		struct record_stack stack;
		struct record_code code; /* is sent before the stack is begun */
	};
};

/* One for the list of tasks, and STACK_SLOTS_OF_CPU for each CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct stack_work);
} stack_works SEC(".maps") __weak;

static __always_inline __u32 work_of_cpu(enum stack_slot slot)
{
	return LIST_WORK + 1 + bpf_get_smp_processor_id() * STACK_SLOTS_OF_CPU + slot;
}

static __always_inline struct stack_work *stack_work(__u32 index)
{
	return bpf_map_lookup_elem(&stack_works, &index);
}

/* Stacks may fill only part of a ring, so that they never push other records out. */
static __always_inline bool ring_has_room_for(__u64 size)
{
	__u32 cpu = bpf_get_smp_processor_id();
	void *ring = bpf_map_lookup_elem(&rings, &cpu);

	return ring &&
	       bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) + size <= settings.stack_room_bytes;
}

static __always_inline __u64 seed_of_process(struct task_struct *task)
{
	struct task_struct *leader = READ(task, group_leader);

	return mix(mix(READ(leader, start_boottime), (__u64)leader), READ(task, self_exec_id));
}

/* Fills in the work's Python frames, for the current thread. */
int take_python_frames(__u32 index);
