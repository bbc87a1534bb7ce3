/* The tags of a task: the bits that say whether it is traced and what the collector knows of it. */
#pragma once

#include "shared.h"

#define TAG_CLASSIFIED 0x01
#define TAG_TRACED 0x02
#define TAG_ARMED 0x04	    /* COMMAND before its exec */
#define TAG_OWN 0x08	    /* weft's syscalls are left out, or writing the trace would feed it */
#define TAG_OF_COMMAND 0x80 /* COMMAND or its descendant, so traced in whatever cgroup it is */
#define TAG_DESCRIBED 0x100
#define TAG_MISSED 0x10000 /* one of its records was lost, so it must be described again */
#define TAG_EXITED 0x1000000
#define TAG_PATH_UNREAD 0x2000000
#define TAG_OUTLIVED 0x4000000 /* an exited leader, whose tid a thread can still take by exec */

#define TAGS_OF_ROLE 0xff
#define PROGRESS_SHIFT 24

/*
 * Several CPUs change a task's tags at once, and Linux 5.10 has no atomic way to set a bit. So
 * tags that change independently have a byte each, and a change stores its whole byte.
 */
union task_tags {
	__u32 all;
	struct {
		__u8 role;
		__u8 is_described;
		__u8 has_missed;
		__u8 progress; /* TAG_EXITED, TAG_OUTLIVED and TAG_PATH_UNREAD */
	};
};

struct tags_page {
	union task_tags tasks[TIDS_PER_PAGE];
};

_Static_assert(sizeof(struct tags_page) == TAGS_PAGE_SIZE, "tag_table.h must agree");

/* Room for every possible tid: no hashing, no allocation and no way to fill up. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, TID_LIMIT / TIDS_PER_PAGE);
	__type(key, __u32);
	__type(value, struct tags_page);
} task_tags SEC(".maps") __weak;

/* Never NULL, but the verifier cannot know. */
static __always_inline volatile union task_tags *tags_of(__u32 tid)
{
	__u32 number = tid / TIDS_PER_PAGE;
	struct tags_page *page = bpf_map_lookup_elem(&task_tags, &number);

	return likely(page) ? &page->tasks[tid % TIDS_PER_PAGE] : NULL;
}

static __always_inline __u32 read_tags(__u32 tid)
{
	volatile union task_tags *tags = tags_of(tid);

	return likely(tags) ? tags->all : 0;
}

/* Whether a live task is untraced, or is described already, so that settle_task can be skipped. */
static __always_inline bool tags_are_settled(__u32 tags)
{
	return (tags & (TAG_CLASSIFIED | TAG_TRACED | TAG_EXITED)) == TAG_CLASSIFIED ||
	       (tags & (TAG_DESCRIBED | TAG_MISSED | TAG_EXITED)) == TAG_DESCRIBED;
}

/*
 * Whether these are the tags of a dead task that had the same tid. Some kernels run no program at
 * certain births, which leaves those in place.
 */
static __always_inline bool tags_are_stale(__u32 tags, __u64 live_task)
{
	return (tags & (TAG_EXITED | TAG_OUTLIVED)) == TAG_EXITED &&
	       !(BPF_CORE_READ((struct task_struct *)live_task, flags) & PF_EXITING);
}

static __always_inline void store_classification(volatile union task_tags *tags, __u32 value)
{
	if (value & TAG_EXITED)
		tags->progress = TAG_EXITED >> PROGRESS_SHIFT;
	tags->role = value & TAGS_OF_ROLE;
}

/* Clears is_described, so that the collector is sent a description with the new role. */
static __always_inline void change_role(__u32 tid, __u32 role)
{
	volatile union task_tags *tags = tags_of(tid);

	if (!tags)
		return;
	tags->is_described = false;
	tags->role = role & TAGS_OF_ROLE;
}

static __always_inline void set_progress(__u32 tid, __u32 tag)
{
	volatile union task_tags *tags = tags_of(tid);

	if (tags)
		tags->progress = tag >> PROGRESS_SHIFT;
}

/* The task is described again before its next record, so the collector learns of the loss. */
static __always_inline void note_missed(__u32 tid)
{
	volatile union task_tags *tags = tags_of(tid);

	if (tid && tags)
		tags->has_missed = true;
}

/* Call it before describing the task, so that a loss in the meantime asks for it again. */
static __always_inline void note_described(volatile union task_tags *tags, __u32 as_described)
{
	tags->is_described = true;
	if (as_described & TAG_MISSED)
		tags->has_missed = false;
}
