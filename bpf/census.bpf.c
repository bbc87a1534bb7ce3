/* Lists the traced tasks with what each is doing, including those that never run. */
#include "activity.h"
#include "calls.h"
#include "identity.h"
#include "listed_call.h"
#include "look_records.h"
#include "targets.h"

/* What weft's time namespace adds to the boot clock that records carry. */
__s64 boot_clock_offset_ns SEC(".data") = 0;

struct new_targets new_targets SEC(".data") = { 0 };

__noinline __u32 tag_if_new_target(__u64 task)
{
	__u32 pid = visible_pid((struct task_struct *)task);

	for (__u32 i = 0; i < new_targets.count && i < MAX_TARGET_PIDS; i++)
		if (new_targets.pids[i] == pid)
			return TAG_TRACED;
	return 0;
}

/* Linux 5.10 has no stack left for these while a file is named. One census runs at a time. */
struct record_task listed_task SEC(".data") = { 0 };
struct listed_call listed_call SEC(".data") = { 0 };

static __always_inline void read_clock_offset(void)
{
	struct task_struct *collector = current_task();
	struct time_namespace *space;

	if (!bpf_core_type_exists(struct timens_offsets))
		return;
	space = BPF_CORE_READ(collector, nsproxy, time_ns);
	boot_clock_offset_ns = BPF_CORE_READ(space, offsets.boottime.tv_sec) * 1000000000 +
			       BPF_CORE_READ(space, offsets.boottime.tv_nsec);
}

static __always_inline void read_activity(struct task_struct *task, struct record_task *record)
{
	bool compat = task_call_is_compat(task);

	record->state = task_state(task) | task->exit_state;
	record->cpu = task_cpu(task);
	record->prio = task->prio;
	record->call.nr = NO_SYSCALL;
	if (task_is_on_cpu(task)) {
		record->head.flags |= TASK_IS_ON_CPU;
		note_found_on_cpu(task);
	} else if (record->state && !task->exit_state) {
		record->call.nr =
			read_blocked_call(task, task_user_regs(task), &record->head.flags);
		record->path_address =
			read_call_args(task_user_regs(task), USER_REGS_ARE_TYPED, compat,
				       rule_for(compat, record->call.nr), &record->call);
	}
}

SEC("iter/task")
int list_tasks(struct bpf_iter__task *context)
{
	struct record_task *record = &listed_task;
	struct task_struct *task = context->task;
	__u64 address;
	__u32 before, tags;
	volatile union task_tags *stored;

	if (!task) {
		read_clock_offset();
		return 0;
	}
	address = address_of(task);
	stored = tags_of(task->pid);
	/* One that has not been started yet may still have the tags of its tid's last owner. */
	if (!recording || !stored || (task_state(task) & TASK_NEW))
		return 0;
	if (tags_are_stale(stored->all, address))
		stored->all = 0;
	read_listed_call(task, address, stored->all, &listed_call);
	__builtin_memset(record, 0, sizeof(*record));
	record->head.small = TASK_LISTED;
	/* Read the clock first: once it is tagged as described, other CPUs send later records. */
	record->head.ts = bpf_ktime_get_boot_ns();
	before = stored->all;
	tags = before & TAG_CLASSIFIED ? before : classify_task(address);
	if (settings.target == TARGET_CGROUP && settings.inherit &&
	    !(tags & (TAG_EXITED | TAG_OF_COMMAND)))
		tags = (tags & ~TAG_TRACED) | (classify_task(address) & TAG_TRACED);
	if (new_targets.count)
		tags = (tags & ~TAG_TRACED) | tag_if_new_target(address);
	if (!((tags | before) & (TAG_TRACED | TAG_DESCRIBED)))
		return 0;
	/* The task may be changing its own role, so store only when there is a need. */
	if ((tags ^ before) & TAGS_OF_ROLE)
		store_classification(stored, tags);
	note_described(stored, tags);
	read_identity((struct task_struct *)address, tags, record);
	if (tags & TAG_TRACED)
		read_activity(task, record);
	if ((before & (TAG_DESCRIBED | TAG_MISSED)) == TAG_DESCRIBED)
		record->head.small = TASK_RELISTED;
	/* A held call may yet turn out too short to record. */
	if ((tags & TAG_OWN) || bpf_map_lookup_elem(&held_calls, &address))
		record->call.nr = NO_SYSCALL;
	bpf_seq_write(context->meta->seq, record, sizeof(*record));
	bpf_seq_write(context->meta->seq, &listed_call, sizeof(listed_call));
	return 0;
}
