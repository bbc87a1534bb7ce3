/* Keeps the board of activity. With -a the collector reads no process, and needs none. */
#pragma once

#include "shared.h"

#include "activity_board.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct activity_board);
} activity SEC(".maps") __weak;

static __always_inline volatile struct activity_board *activity_board(void)
{
	__u32 only = 0;

	return settings.target == TARGET_NODE ? NULL : bpf_map_lookup_elem(&activity, &only);
}

/* It ignores tags, since a task may become a target while it is on a CPU. */
static __always_inline void note_activity(struct task_struct *prev, struct task_struct *next)
{
	volatile struct activity_board *board = activity_board();
	__u32 flag;

	if (!board)
		return;
	flag = (__u32)prev->tgid % ACTIVITY_FLAGS;
	/* All CPUs share the flags, and a store would take the line from the others. */
	if (!board->has_run[flag])
		board->has_run[flag] = true;
	board->occupants[bpf_get_smp_processor_id() % ACTIVITY_CPUS].both = (__u32)next->tgid;
}

/* A task that has a CPU to itself may never switch. */
static __always_inline void note_found_on_cpu(struct task_struct *task)
{
	volatile struct activity_board *board = activity_board();

	if (board)
		board->occupants[task_cpu(task) % ACTIVITY_CPUS].found_pid = task->tgid;
}
