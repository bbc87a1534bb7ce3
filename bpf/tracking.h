/* Decides which tasks are traced, and describes each before its first record. */
#pragma once

#include "ring.h"

#define MARK_CLASSIFIED 0x01
#define MARK_TRACED 0x02
#define MARK_DESCRIBED 0x04
#define MARK_EXITED 0x08
#define MARK_ARMED 0x10	 /* COMMAND before its exec */
#define MARK_MISSED 0x20 /* one of its records was lost */
#define MARK_PATH_UNREAD 0x40
#define MARK_OWN 0x80 /* weft's syscalls are left out, or writing the trace would feed it */

/* These take a task's address. tracking.bpf.c has them. */
__u32 classify_task(__u64 task);
__u32 settle_task(__u64 task);
__u32 describe_task(__u64 task, __u32 origin, __u32 creator_tid);

static __always_inline __u8 *marks_of(__u32 tid)
{
	return &task_marks[tid % TID_LIMIT];
}

static __always_inline bool marks_are_settled(__u32 marks)
{
	return (marks & (MARK_CLASSIFIED | MARK_TRACED | MARK_EXITED)) == MARK_CLASSIFIED ||
	       (marks & (MARK_DESCRIBED | MARK_EXITED)) == MARK_DESCRIBED;
}

/* The marks of the task that is making a syscall. */
static __always_inline __u32 track_current(__u32 tid)
{
	__u32 value = *marks_of(tid);

	if (likely(marks_are_settled(value)))
		return value;
	return recording ? settle_task(bpf_get_current_task()) : 0;
}

/* The marks of any task, given a typed pointer. */
static __always_inline __u32 track(struct task_struct *task)
{
	__u32 tid = task->pid;
	__u32 value = *marks_of(tid);

	if (!tid)
		return 0;
	if (likely(marks_are_settled(value) && !task->exit_state))
		return value;
	return recording ? settle_task(address_of(task)) : 0;
}

static __always_inline void change_marks(__u32 tid, __u32 clear, __u32 set)
{
	__u8 *marks = marks_of(tid);

	*marks = (*marks & ~clear) | set;
}

/* Its next record will follow a fresh description, which tells the collector what to distrust. */
static __always_inline void note_missed(__u32 tid)
{
	if (tid)
		change_marks(tid, MARK_DESCRIBED, MARK_MISSED);
}

static __always_inline void send_for_task(struct record *record, __u64 size, enum record_loss kind)
{
	if (!ring_send(record, size, kind))
		note_missed(record->tid);
}

/* Makes sure that the collector can name the current task, traced or not. */
static __always_inline void introduce_current(__u32 marks)
{
	if (!(marks & (MARK_TRACED | MARK_DESCRIBED)))
		describe_task(bpf_get_current_task(), TASK_FOUND, 0);
}

static __always_inline __u32 start_armed_task(__u32 tid)
{
	change_marks(tid, MARK_ARMED | MARK_DESCRIBED, MARK_TRACED);
	return settle_task(bpf_get_current_task());
}
