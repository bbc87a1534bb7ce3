/* Reads who a task is. These take plain addresses as well as typed pointers. */
#pragma once

#include "tags.h"

static __always_inline struct upid *pid_at_level(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(pid->numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

/* The depth of weft's PID namespace if the task is in it or below it, else -1. */
__s32 visible_level(__u64 pid);

/* The task's tid as weft sees it, or 0. */
__u32 visible_tid(__u64 task);

#define MAX_ANCESTORS 128

static __always_inline __u32 visible_pid(struct task_struct *task)
{
	return visible_tid((__u64)BPF_CORE_READ(task, group_leader));
}

static __always_inline void read_nested_ids(struct task_struct *task, __u32 *ids)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__s32 level = visible_level((__u64)pid);
	__s32 deepest = BPF_CORE_READ(pid, level);

	if (level < 0)
		return;
	/* With too many namespaces, the inner ones matter: they hold the ids that tasks log. */
	if (deepest - level > MAX_NESTED_IDS)
		level = deepest - MAX_NESTED_IDS;
	for (int i = 0; i < MAX_NESTED_IDS && level + 1 + i <= deepest; i++) {
		struct upid *id = pid_at_level(pid, level + 1 + i);

		ids[i] = BPF_CORE_READ(id, nr);
	}
}

static __always_inline void read_identity(struct task_struct *task, __u32 tags,
					  struct record_task *record)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	__u32 kernel_flags = BPF_CORE_READ(task, flags);

	record->head.type = RECORD_TASK;
	record->head.tid = BPF_CORE_READ(task, pid);
	record->head.flags = (tags & TAG_TRACED ? TASK_IS_TRACED : 0) |
			     (tags & TAG_MISSED ? TASK_MISSED_RECORDS : 0) |
			     (tags & TAG_EXITED ? TASK_IS_EXITING : 0) |
			     (kernel_flags & PF_KTHREAD ? TASK_IS_KERNEL : 0);
	record->start_ts = BPF_CORE_READ(task, start_boottime);
	record->process_start_ts = BPF_CORE_READ(leader, start_boottime);
	record->visible_tid = visible_tid((__u64)task);
	record->visible_pid = visible_tid((__u64)leader);
	record->visible_ppid = visible_pid(BPF_CORE_READ(leader, real_parent));
	record->exit_word = (__u64)BPF_CORE_READ(task, clear_child_tid);
	record->uid = BPF_CORE_READ(task, real_cred, uid.val);
	read_nested_ids(task, record->nested_tids);
	read_nested_ids(leader, record->nested_pids);
	BPF_CORE_READ_STR_INTO(&record->comm, task, comm);
	BPF_CORE_READ_STR_INTO(&record->process_comm, leader, comm);
}
