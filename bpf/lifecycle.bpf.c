/* Birth, exec, rename, moves between cgroups, and exit. */
#include "block_stacks.h"
#include "held_spans.h"
#include "hooks.h"
#include "identity.h"
#include "marks.h"
#include "targets.h"
#include "tracking.h"

#define MAX_MOVED_THREADS 256
#define MAX_EXEC_ARGS (RECORD_ARGS_MAX + RECORD_ARGS_END_MAX)

_Static_assert(sizeof(struct record_exec) + RECORD_EXE_MAX + MAX_EXEC_ARGS <=
		       sizeof(struct scratch),
	       "an exec's record fits its scratch space");

static __always_inline __u32 newborn_tags(__u64 child, __u32 creator_tags, bool is_thread)
{
	if (settings.target == TARGET_NODE)
		return classify_task(child);
	if (!is_thread && !settings.inherit)
		return TAG_CLASSIFIED;
	if (creator_tags & TAG_OF_COMMAND)
		return TAG_CLASSIFIED | TAG_TRACED | TAG_OF_COMMAND;
	if (settings.target == TARGET_CGROUP && !is_thread)
		return classify_task(child);
	return TAG_CLASSIFIED | (creator_tags & (TAG_TRACED | (is_thread ? TAG_OWN : 0)));
}

/*
 * Every new task gets fresh tags before it first runs, so a reused tid inherits nothing. Unlike
 * the tracepoints inside fork, this one holds a run queue's lock, and so cannot be preempted.
 */
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_new_task, struct task_struct *task)
{
	volatile union task_tags *stored = tags_of(task->pid);
	__u32 creator_tid = current_tid();
	__u64 address = address_of(task);
	__u32 tags, creator_tags;

	if (!recording || !stored)
		return 0;
	creator_tags = track_current(creator_tid);
	tags = newborn_tags(address, creator_tags, task->pid != task->tgid);
	stored->all = tags;
	if (tags & TAG_TRACED)
		describe_task(address, TASK_BORN, creator_tags & TAG_TRACED ? creator_tid : 0);
	return 0;
}

/* Returns the size of the text. Exec has just written the arguments, so they are in memory. */
static __always_inline __u64 read_exec_text(struct record_exec *record, struct task_struct *task,
					    const char *filename)
{
	__u64 exe_size = bounded(bpf_probe_read_kernel_str(record->text, RECORD_EXE_MAX, filename),
				 RECORD_EXE_MAX);
	__u64 start = task->mm->arg_start;
	__u64 whole_size = task->mm->arg_end - start;
	__u64 args_size =
		bounded(whole_size < MAX_EXEC_ARGS ? whole_size : MAX_EXEC_ARGS, MAX_EXEC_ARGS);
	char *args = record->text + exe_size;

	record->head.small = exe_size;
	if (bpf_probe_read_user(args, args_size, (void *)start))
		return exe_size;
	if (whole_size > MAX_EXEC_ARGS) {
		bpf_probe_read_user(args + RECORD_ARGS_MAX, RECORD_ARGS_END_MAX,
				    (void *)(start + whole_size - RECORD_ARGS_END_MAX));
		__builtin_memcpy(args + RECORD_ARGS_MAX, RECORD_ARGS_CUT,
				 sizeof(RECORD_ARGS_CUT) - 1);
	}
	return exe_size + args_size;
}

static __always_inline void report_exec(struct task_struct *task, __u32 old_tid,
					const char *filename)
{
	struct record_exec *record = scratch_space(SCRATCH_EXEC);
	__u32 tags = track(task);
	__u64 text_size = 0;

	if (tags & TAG_ARMED)
		tags = start_armed_task(task->pid);
	if (!(tags & TAG_TRACED) || !record)
		return;
	leave_held_spans(task, old_tid, true);
	record->head = (struct record){ .type = RECORD_EXEC, .tid = task->pid };
	record->uid = task->real_cred->uid.val;
	if (settings.record_text)
		text_size = read_exec_text(record, task, filename);
	record->head.ts = bpf_ktime_get_boot_ns();
	send_for_task(&record->head, sizeof(*record) + text_size, RECORD_LOSS_TASKS);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_tid, struct linux_binprm *binary)
{
	report_exec(task, old_tid, binary->filename);
	return 0;
}

SEC("tp/sched/sched_process_exec")
int on_exec_by_perf(struct trace_event_raw_sched_process_exec *event)
{
	__u16 filename_offset = event->__data_loc_filename;

	report_exec(bpf_get_current_task_btf(), event->old_pid, (char *)event + filename_offset);
	return PASS_EVENT_ON;
}

/* A task that is yet to be described will have its new name by then. */
static __always_inline void report_rename(__u32 tid, const char *comm)
{
	struct record_rename record = { .head = { .type = RECORD_RENAME, .tid = tid } };
	__u32 tags = tid == current_tid() ? track_current(tid) : read_tags(tid);

	if (!(tags & (TAG_TRACED | TAG_DESCRIBED)) || (tags & TAG_EXITED))
		return;
	bpf_probe_read_kernel_str(record.comm, sizeof(record.comm), comm);
	record.head.ts = bpf_ktime_get_boot_ns();
	send_for_task(&record.head, sizeof(record), RECORD_LOSS_TASKS);
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *comm)
{
	report_rename(task->pid, comm);
	if ((__u32)task->pid == current_tid())
		report_mark(task);
	return 0;
}

SEC("tp/task/task_rename")
int on_rename_by_perf(struct trace_event_raw_task_rename *event)
{
	report_rename(event->pid, event->newcomm);
	if ((__u32)event->pid == current_tid())
		report_mark(bpf_get_current_task_btf());
	return PASS_EVENT_ON;
}

/*
 * Returns whether the process ends here. A leader reads the count after its own store, so that it
 * cannot undo what a last thread stores at the same time.
 */
static __always_inline bool note_exit(struct task_struct *task)
{
	bool is_last;

	set_progress(task->pid, TAG_EXITED | (task->pid == task->tgid ? TAG_OUTLIVED : 0));
	is_last = !BPF_CORE_READ(task, signal, live.counter);
	if (is_last)
		set_progress(task->tgid, TAG_EXITED);
	return is_last;
}

static __always_inline void report_exit(struct task_struct *task)
{
	struct record_exit record = { .head = { .type = RECORD_EXIT, .tid = task->pid } };
	__u64 address = bpf_get_current_task();
	__u32 tags = track(task);
	bool is_last;

	if (!tags)
		return;
	is_last = note_exit(task);
	if (settings.min_duration_ns)
		bpf_map_delete_elem(&held_calls, &address);
	if (settings.long_block_ns && !settings.hooks_resumption)
		bpf_map_delete_elem(&blocked_stacks, &address);
	if (!(tags & (TAG_TRACED | TAG_DESCRIBED)))
		return;
	leave_held_spans(task, task->pid, is_last);
	record.uid = task->real_cred->uid.val;
	record.head.ts = bpf_ktime_get_boot_ns();
	send_for_task(&record.head, sizeof(record), RECORD_LOSS_TASKS);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	report_exit(task);
	return 0;
}

SEC("tp/sched/sched_process_exit")
int on_exit_by_perf(void *event)
{
	report_exit(bpf_get_current_task_btf());
	return PASS_EVENT_ON;
}

__noinline int recheck_cgroup(__u64 address)
{
	__u32 tid = BPF_CORE_READ((struct task_struct *)address, pid);
	__u32 tags = settle_task(address);
	__u32 is_traced = classify_task(address) & TAG_TRACED;

	if (!tags || (tags & TAG_OF_COMMAND) || (tags & TAG_TRACED) == is_traced)
		return 0;
	change_role(tid, (tags & ~TAG_TRACED) | is_traced);
	describe_task(address, TASK_FOUND, 0);
	return 0;
}

/* A move makes the collector take a census, which finds the threads beyond the limit here. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_move, struct cgroup *group, const char *path, struct task_struct *task,
	     bool whole_process)
{
	struct task_struct *first = (struct task_struct *)address_of(task);
	void *head = (void *)BPF_CORE_READ(first, signal) +
		     bpf_core_field_offset(struct signal_struct, thread_head);
	struct list_head *node = head;

	if (!recording)
		return 0;
	recheck_cgroup((__u64)first);
	for (int i = 0; whole_process && i < MAX_MOVED_THREADS; i++) {
		node = BPF_CORE_READ(node, next);
		if (node == head)
			break;
		recheck_cgroup((__u64)node - bpf_core_field_offset(first->thread_node));
	}
	return 0;
}
