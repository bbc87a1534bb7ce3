/* Keeps each task's tags up to date, and describes the task before its first record. */
#pragma once

#include "ring.h"
#include "tags.h"

/* These take a task's address. tracking.bpf.c has them. */
__u32 settle_task(__u64 task);
__u32 describe_task(__u64 task, __u32 origin, __u32 creator_tid);

/* The tags of the task that is making a syscall. */
static __always_inline __u32 track_current(__u32 tid)
{
	__u32 value = read_tags(tid);

	if (likely(tags_are_settled(value)))
		return value;
	return recording ? settle_task(bpf_get_current_task()) : 0;
}

/* The tags of any task, given a typed pointer. */
static __always_inline __u32 track(struct task_struct *task)
{
	__u32 tid = task->pid;
	__u32 value = read_tags(tid);

	if (!tid)
		return 0;
	if (likely(tags_are_settled(value) && !task->exit_state))
		return value;
	return recording ? settle_task(task_address(task)) : 0;
}

static __always_inline bool send_for_task(struct record *record, __u64 size, enum record_loss kind)
{
	bool is_sent = ring_send(record, size, kind);

	if (!is_sent)
		note_missed(record->tid);
	return is_sent;
}

/* Makes sure that the collector can name the current task, traced or not. */
static __always_inline void introduce_current(__u32 tags)
{
	if (!(tags & TAG_TRACED) && (tags & (TAG_DESCRIBED | TAG_MISSED)) != TAG_DESCRIBED)
		describe_task(bpf_get_current_task(), TASK_FOUND, 0);
}

static __always_inline __u32 start_armed_task(__u32 tid)
{
	change_role(tid, TAG_CLASSIFIED | TAG_TRACED | TAG_OF_COMMAND);
	return settle_task(bpf_get_current_task());
}
