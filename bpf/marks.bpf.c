/* Marks ride on prctl(PR_SET_NAME), whose tracepoint costs other syscalls nothing. */
#include "identity.h"

#include <bpf/bpf_tracing.h>

#define MAGIC_ARG 3
#define ADDRESS_ARG 4

/* Wakes the thread that reads metrics, without waiting for the rings to be merged. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} phase_alerts SEC(".maps");

__noinline int descends_from_weft(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;

	for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
		__u32 pid = visible_pid(task);

		if (!pid || pid == settings.own_pid)
			return pid != 0;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

/* A function of its own, so that the record is not on the stack while a task is described. */
__noinline int send_mark(__u32 tid, __u64 address)
{
	struct record_mark record = { .head = { .type = RECORD_MARK, .tid = tid } };

	record.head.ts = bpf_ktime_get_boot_ns();
	if (!bpf_probe_read_user(&record.version, sizeof(record) - sizeof(record.head),
				 (void *)address) &&
	    record.version == MARK_VERSION)
		send_for_task(&record.head, sizeof(record), RECORD_LOSS_PROBES);
	if (record.kind == MARK_PHASE_BEGIN || record.kind == MARK_PHASE_END)
		bpf_ringbuf_output(&phase_alerts, &record.kind, sizeof(record.kind), 0);
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_mark, struct task_struct *task)
{
	struct pt_regs *regs = task_user_regs(task);
	bool compat = task_call_is_compat(task);
	__u32 marks;

	if (!recording || (__u32)task->pid != (__u32)bpf_get_current_pid_tgid() ||
	    (__u32)syscall_nr(regs, USER_REGS_ARE_TYPED) !=
		    (compat ? settings.prctl_nr[ABI_COMPAT] : settings.prctl_nr[ABI_NATIVE]) ||
	    syscall_arg(regs, USER_REGS_ARE_TYPED, compat, MAGIC_ARG) != MARK_MAGIC)
		return 0;
	marks = track(task);
	if (!(marks & MARK_TRACED) && task->real_cred->uid.val != settings.caller_uid &&
	    !descends_from_weft(bpf_get_current_task()))
		return 0;
	introduce_current(marks);
	return send_mark(task->pid, syscall_arg(regs, USER_REGS_ARE_TYPED, compat, ADDRESS_ARG));
}
