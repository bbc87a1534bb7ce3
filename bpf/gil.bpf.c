/* Tells CPython's GIL from what only looks like it, and finds the thread that holds it. */
#include "waits.h"

/* The word that the kernel clears at a thread's exit lies this near the start of its pthread_t. */
#define PTHREAD_SIZE 2048

#define THREADS_IN_A_STEP 16
#define MAX_STEPS 64
#define REMEMBERED_HOLDERS 4096

/* Tasks, by a hash of their thread states. Each is checked before use, so it may be stale. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, REMEMBERED_HOLDERS);
	__type(key, __u32);
	__type(value, __u64);
} gil_holders SEC(".maps");

/* Whether the copied thread state is this task's. A task that has exited has no such word. */
__noinline int owns_thread_state(__u64 task, __u32 slot)
{
	struct describer *describer = describer_of(slot);
	__u64 exit_word = (__u64)READ((struct task_struct *)task, clear_child_tid);
	const __u64 *ids;

	if (!describer || exit_word < LOWEST_POINTER)
		return false;
	ids = &describer->memory.longs[THREAD_IDS_AT / 8];
	return exit_word - ids[(136 - THREAD_IDS_START) / 8] < PTHREAD_SIZE ||
	       exit_word - ids[(152 - THREAD_IDS_START) / 8] < PTHREAD_SIZE ||
	       exit_word - ids[(176 - THREAD_IDS_START) / 8] < PTHREAD_SIZE;
}

/* Goes on from a node of the process's list of threads. Gives the owner's, `head`, or the next. */
__noinline __u64 search_threads(__u64 node, __u64 head, __u32 slot)
{
#pragma nounroll
	for (int i = 0; i < THREADS_IN_A_STEP && node != head; i++) {
		if (owns_thread_state((__u64)HOLDER_OF(node, struct task_struct, thread_node),
				      slot))
			break;
		node = (__u64)READ((struct list_head *)node, next);
	}
	return node;
}

static __always_inline struct task_struct *find_owner(struct signal_struct *process, __u32 slot)
{
	__u64 head = (__u64)process + bpf_core_field_offset(process->thread_head);
	__u64 node = (__u64)READ(process, thread_head.next), before = 0;

#pragma nounroll
	for (int step = 0; step < MAX_STEPS && node != before; step++) {
		before = node;
		node = search_threads(node, head, slot);
	}
	return node == before && node != head ? HOLDER_OF(node, struct task_struct, thread_node)
					      : NULL;
}

static __always_inline __u32 tid_of_thread_state(struct task_struct *waiter, __u64 state,
						 __u32 slot)
{
	struct signal_struct *process = READ(waiter, signal);
	__u32 index = mix((__u64)process, state) % REMEMBERED_HOLDERS;
	__u64 *remembered = bpf_map_lookup_elem(&gil_holders, &index);
	struct task_struct *owner;

	if (!remembered)
		return 0;
	owner = (struct task_struct *)*(volatile __u64 *)remembered;
	if (!owner || READ(owner, signal) != process || !owns_thread_state((__u64)owner, slot)) {
		owner = find_owner(process, slot);
		*remembered = (__u64)owner;
	}
	return owner ? READ(owner, pid) : 0;
}

__noinline __u64 examine_gil(__u64 task, __u32 slot, __u64 lead)
{
	struct describer *describer = describer_of(slot);
	struct task_struct *waiter = (struct task_struct *)task;
	const struct gil_head *head;
	__u32 tid;

	if (!describer)
		return 0;
	head = (void *)describer->memory.bytes + bounded(FUTEX_FAR_LEAD - lead, FUTEX_FAR_LEAD);
	if (slot != DESCRIBER_LIST)
		bpf_probe_read_user(describer->memory.bytes + THREAD_IDS_AT, THREAD_IDS_SIZE,
				    (void *)head->last_holder + THREAD_IDS_START);
	tid = tid_of_thread_state(waiter, head->last_holder, slot);
	if (!tid)
		return head->interval_us == GIL_DEFAULT_INTERVAL_US ? IS_GIL : 0;
	/* The next holder locks it before it names itself. */
	return IS_GIL | (head->locked && tid != (__u32)READ(waiter, pid) ? tid : 0);
}

__noinline __u32 find_gil_around(__u32 slot, __u64 futex)
{
	struct describer *describer = describer_of(slot);

	if (!describer)
		return 0;
	if (slot != DESCRIBER_LIST)
		bpf_probe_read_user(describer->memory.bytes, FUTEX_FAR_LEAD - FUTEX_LEAD,
				    (void *)(futex & ~7ULL) - FUTEX_FAR_LEAD);
	return find_gil_lead(&describer->memory);
}
