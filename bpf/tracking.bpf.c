/* The slow paths of tracking.h: global functions, which the verifier checks once per program. */
#include "tracking.h"

#include "identity.h"
#include "targets.h"

__noinline __u32 describe_task(__u64 address, __u32 origin, __u32 creator_tid)
{
	struct task_struct *task = (struct task_struct *)address;
	struct record_task record = { .head.small = origin, .creator_tid = creator_tid };
	volatile union task_tags *tags = tags_of(BPF_CORE_READ(task, pid));
	__u32 before;

	if (!tags)
		return 0;
	before = tags->all;
	read_identity(task, before, &record);
	/* Read the clock first: once it is tagged as described, other CPUs send later records. */
	record.head.ts = bpf_ktime_get_boot_ns();
	note_described(tags, before);
	/* After a loss it is tried again before each record, and those tries are no new losses. */
	if (ring_send(&record.head, sizeof(record),
		      before & TAG_MISSED ? RECORD_LOSS_UNCOUNTED : RECORD_LOSS_TASKS))
		return tags->all;
	tags->is_described = false;
	if (before & TAG_MISSED)
		tags->has_missed = true;
	return tags->all;
}

/* Brings a task's tags up to date, and describes it if it is traced and that is due. */
__noinline __u32 settle_task(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	volatile union task_tags *tags = tags_of(BPF_CORE_READ(task, pid));
	__u32 value;

	if (!tags)
		return 0;
	if (tags_are_stale(tags->all, address))
		tags->all = 0;
	if (!tags->role)
		store_classification(tags, classify_task(address));
	value = tags->all;
	/* The task is dead, and a live one has its tid and these tags, by exec or by reuse. */
	if (BPF_CORE_READ(task, exit_state) && !(value & TAG_EXITED))
		return 0;
	/* The task is a live thread that got its dead leader's tid by exec. */
	if ((value & TAG_EXITED) && !(BPF_CORE_READ(task, flags) & PF_EXITING)) {
		tags->is_described = false;
		tags->progress = 0;
		value = tags->all;
	}
	if ((value & TAG_TRACED) && (value & (TAG_DESCRIBED | TAG_MISSED)) != TAG_DESCRIBED)
		return describe_task(address, TASK_FOUND, 0);
	return value;
}
