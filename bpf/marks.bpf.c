/* A mark arrives as a prctl(PR_SET_NAME), whose tracepoint costs other syscalls nothing. */
#include "hooks.h"
#include "identity.h"
#include "tracking.h"

#define MAGIC_ARG 3
#define ADDRESS_ARG 4

/* Wakes the thread that reads metrics, without waiting for the rings to be interleaved. */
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

/* Tells the collector, which would otherwise pair the mark's other end wrongly or wait forever. */
static __always_inline void note_lost_mark(const struct record_mark *record)
{
	struct cpu_state *cpu_state = this_cpu_state();
	bool is_phase = record->kind == MARK_PHASE_BEGIN || record->kind == MARK_PHASE_END;
	bool is_operation = record->kind >= MARK_SUBMIT && record->kind <= MARK_DONE;
	__u32 bit;

	if (!cpu_state || !(is_phase || is_operation))
		return;
	bit = mark_bit(record);
	cpu_state->lost_marks.bits[bounded(bit / 64, LOST_MARK_WORDS - 1)] |= 1ULL << bit % 64;
	cpu_state->lost_marks.last_ts = record->head.ts;
	/* An interrupt may have closed the gap just before the bit was set. */
	count_loss(cpu_state, RECORD_LOSS_UNCOUNTED, record->head.ts);
}

/* A function of its own, so that the record is not on the stack while a task is described. */
__noinline int send_mark(__u32 tid, __u64 address)
{
	struct record_mark record = { .head = { .type = RECORD_MARK, .tid = tid } };

	record.head.ts = bpf_ktime_get_boot_ns();
	/* One that cannot be read goes with no kind, for the collector to count as refused. */
	if (bpf_probe_read_user(&record.version, sizeof(record) - sizeof(record.head),
				(void *)address) ||
	    record.version != MARK_VERSION)
		record.kind = 0;
	if (!send_for_task(&record.head, sizeof(record), RECORD_LOSS_PROBES))
		note_lost_mark(&record);
	if (record.kind == MARK_PHASE_BEGIN || record.kind == MARK_PHASE_END)
		bpf_ringbuf_output(&phase_alerts, &record.kind, sizeof(record.kind), 0);
	return 0;
}

static __always_inline bool may_mark(struct task_struct *task, __u32 tags)
{
	if (tags & TAG_TRACED)
		return true;
	if (settings.takes_callers_marks && task->real_cred->uid.val == settings.caller_uid)
		return true;
	return descends_from_weft(bpf_get_current_task());
}

static __always_inline void report_mark(struct task_struct *task)
{
	struct pt_regs *regs = task_user_regs(task);
	bool compat = task_call_is_compat(task);
	__u32 tags;

	if (!recording ||
	    (__u32)syscall_nr(regs, USER_REGS_ARE_TYPED) !=
		    (compat ? settings.prctl_nr[ABI_COMPAT] : settings.prctl_nr[ABI_NATIVE]) ||
	    syscall_arg(regs, USER_REGS_ARE_TYPED, compat, MAGIC_ARG) != MARK_MAGIC)
		return;
	tags = track(task);
	if (!may_mark(task, tags))
		return;
	introduce_current(tags);
	send_mark(task->pid, syscall_arg(regs, USER_REGS_ARE_TYPED, compat, ADDRESS_ARG));
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_mark, struct task_struct *task)
{
	if ((__u32)task->pid == current_tid())
		report_mark(task);
	return 0;
}

SEC("tp/task/task_rename")
int on_mark_by_perf(struct trace_event_raw_task_rename *event)
{
	if ((__u32)event->pid == current_tid())
		report_mark(bpf_get_current_task_btf());
	return PASS_EVENT_ON;
}
