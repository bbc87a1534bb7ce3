/* Lists what the traced tasks wait for now, including those that blocked before recording. */
#include "identity.h"
#include "waits.h"

#define MAX_COPIED_WAITS 65536

struct wait_listing wait_listing SEC(".data") = { 0 };

/* By tid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_COPIED_WAITS);
	__type(key, __u32);
	__type(value, struct wait_memory);
} wait_memories SEC(".maps");

static __always_inline bool may_have_holder(const struct blocked_call *call)
{
	__u32 command = call->second & FUTEX_COMMAND_MASK;

	if (call->wait != WAITS_IN_FUTEX)
		return call->wait == WAITS_IN_FLOCK || call->wait == WAITS_IN_FCNTL;
	return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
	       (__u32)call->third == FUTEX_CONTENDED || (call->third & FUTEX_HAS_WAITERS);
}

/* The task may have gone on to another wait since the copy was made. */
static __always_inline void take_copy(struct wait_memory *memory)
{
	const struct wait_memory *copy = bpf_map_lookup_elem(&wait_memories, &memory->tid);

	if (copy && copy->ranges[0].address == memory->ranges[0].address &&
	    copy->ranges[1].address == memory->ranges[1].address)
		__builtin_memcpy(memory->longs, copy->longs, sizeof(memory->longs));
}

/*
 * The scheduler keeps when the task last ran, until it moves the task. Its clock leaves out
 * interrupts and stolen time, and stands still on an idle CPU, so this is a lower bound.
 */
static __always_inline __u64 time_since_running(struct task_struct *task)
{
	__u64 last = task->se.exec_start, now;

	if (!bpf_core_field_exists(task->se.cfs_rq))
		return 0;
	now = task->se.cfs_rq->rq->clock_task;
	return last && now > last ? now - last : 0;
}

static __always_inline void write_wait(struct seq_file *out, struct task_struct *task, __u64 key,
				       struct record_resource *record, __u64 ts)
{
	if (key & KEY_IS_NEW)
		describe_path(DESCRIBER_LIST);
	else
		begin_description(key, FORM_PLAIN, 0, DESCRIBER_LIST);
	record->key = key & ~KEY_IS_NEW;
	/* A throttled task may have spent that time asleep. */
	record->age_ns = task_state(task) ? time_since_running(task) : 0;
	record->head.flags |= RESOURCE_IS_LISTED;
	record->head.tid = task->pid;
	record->head.ts = ts;
	bpf_seq_write(out, record,
		      RESOURCE_HEAD_SIZE + bounded(record->text_size, sizeof(record->text)));
}

SEC("iter/task")
int list_waits(struct bpf_iter__task *context)
{
	struct describer *describer = describer_of(DESCRIBER_LIST);
	struct task_struct *task = context->task;
	struct wait_memory *memory;
	struct blocked_call call;
	__u64 address, key, now;
	bool needs_memory;
	__u8 flags = 0;
	__s32 nr;

	if (!task || !describer || task_is_on_cpu(task) ||
	    (read_tags(task->pid) & (TAG_TRACED | TAG_EXITED | TAG_OWN)) != TAG_TRACED)
		return 0;
	now = bpf_ktime_get_boot_ns();
	address = address_of(task);
	nr = read_blocked_call(task, task_user_regs(task), &flags);
	call = blocked_call_of(task_user_regs(task), nr, flags);
	if (wait_listing.only_locks && !may_have_holder(&call))
		return 0;
	memory = &describer->memory;
	__builtin_memset(memory, 0, sizeof(*memory));
	memory->tid = task->pid;
	needs_memory = task_state(task) && find_wait_memory(&call, memory->ranges);
	if (wait_listing.asks_for_memory) {
		memory->visible_tid = visible_tid(address);
		if (call.wait == WAITS_IN_FUTEX)
			memory->ranges[2] =
				(struct memory_range){ memory->ranges[1].address - FUTEX_FAR_LEAD,
						       FUTEX_FAR_LEAD - FUTEX_LEAD, 0 };
		if (needs_memory)
			bpf_seq_write(context->meta->seq, memory, sizeof(*memory));
		return 0;
	}
	if (needs_memory)
		take_copy(memory);
	/* What was read at the switch is better than a lock that could not be read now. */
	if (wait_listing.only_locks && needs_memory && !memory->longs[FUTEX_FAR_LEAD / 8])
		return 0;
	if (task_state(task) & TASK_ASLEEP)
		key = read_wait(task, address, DESCRIBER_LIST, &call, flags);
	else
		key = task_is_throttled(task) ? key_of_quota(address, DESCRIBER_LIST) : KEY_NONE;
	if (key || task_state(task))
		write_wait(context->meta->seq, task, key, &describer->record, now);
	return 0;
}
