/* Syscalls: a record at each end, or with a minimum duration one record for a slow call. */
#include "calls.h"
#include "hooks.h"
#include "identity.h"
#include "slots.h"
#include "tracking.h"

#define ENOENT 2
#define EINTR 4
#define EAGAIN 11
#define ETIMEDOUT 110
#define FIRST_RESTART_ERRNO 512
#define MAX_ERRNO 4095U

/* Returns the size with its NUL, or 0 if the page is not in memory. */
static __always_inline __u64 read_path(char *path, __u64 address)
{
	return bounded(bpf_probe_read_user_str(path, RECORD_PATH_MAX, (void *)address),
		       RECORD_PATH_MAX);
}

static __always_inline void send_entry_with_path(const struct record_enter *entry, __u64 address)
{
	struct record_enter *record = scratch_space(SCRATCH_ENTER);
	__u64 path_size;

	if (!record)
		return;
	*record = *entry;
	path_size = read_path(record->path, address);
	if (!path_size)
		set_progress(entry->head.tid, TAG_PATH_UNREAD);
	send_for_task(&record->head, sizeof(*record) + path_size, RECORD_LOSS_SYSCALLS);
}

/* Not inlined: Linux 5.10 has no stack left for the call while a task is described. */
static __noinline void hold_call(const struct record_enter *entry, __u64 path_address)
{
	__u64 task = bpf_get_current_task();
	struct held_call *held = bpf_map_lookup_elem(&held_calls, &task);
	struct held_call call = {
		.start_ts = entry->head.ts,
		.args = entry->args,
		.path_address = path_address,
		.tid = entry->head.tid,
		.flags = entry->head.flags,
	};
	struct cpu_state *cpu_state;

	if (path_address)
		call.visible_tid = visible_tid(task);
	if (held) {
		*held = call;
	} else if (bpf_map_update_elem(&held_calls, &task, &call, BPF_ANY)) {
		cpu_state = this_cpu_state();
		if (cpu_state)
			count_loss(cpu_state, RECORD_LOSS_SYSCALLS, call.start_ts);
	}
}

static __always_inline void report_entry(struct pt_regs *regs, long id)
{
	__u32 tid = current_tid();
	__u32 tags = track_current(tid);
	struct record_enter record;
	struct syscall_rule rule;
	__u64 path_address;
	bool compat;

	if (!(tags & (TAG_TRACED | TAG_ARMED)) || (tags & TAG_OWN))
		return;
	compat = current_call_is_compat();
	rule = rule_for(compat, (__s32)id);
	if (unlikely(tags & TAG_ARMED)) {
		if (!(rule.flags & RULE_EXEC))
			return;
		start_armed_task(tid);
	}
	if (!(rule.flags & RULE_RECORD))
		return;
	record.head = (struct record){
		.type = RECORD_ENTER,
		.flags = compat ? CALL_COMPAT : 0,
		.tid = tid,
	};
	record.args.nr = (__s32)id;
	path_address = read_call_args(regs, true, compat, rule, &record.args);
	record.head.ts = bpf_ktime_get_boot_ns();
	if (settings.min_duration_ns)
		hold_call(&record, path_address);
	else if (unlikely(path_address))
		send_entry_with_path(&record, path_address);
	else if (unlikely(!slots_send(&record.head, sizeof(record), WRITER_ENTER)))
		send_for_task(&record.head, sizeof(record), RECORD_LOSS_SYSCALLS);
}

/* By now the call itself has brought the path into memory. */
static __always_inline void send_return_with_path(const struct record_return *plain, __u64 address)
{
	struct record_return *record = scratch_space(SCRATCH_RETURN);

	if (!record)
		return;
	*record = *plain;
	send_for_task(&record->head, sizeof(*record) + read_path(record->path, address),
		      RECORD_LOSS_RETURNS);
}

static __always_inline void send_if_slow(const struct record_return *end, struct held_call *held,
					 bool path_is_gone)
{
	__u64 start_ts = held->start_ts;
	struct record_call *record;
	__u64 path_size = 0;

	held->start_ts = 0;
	if (!start_ts || end->head.ts - start_ts < settings.min_duration_ns)
		return;
	record = scratch_space(SCRATCH_RETURN);
	if (!record)
		return;
	record->head = end->head;
	record->head.type = RECORD_CALL;
	record->head.flags = held->flags;
	record->args = held->args;
	record->start_ts = start_ts;
	record->result = end->result;
	if (held->path_address && !path_is_gone)
		path_size = read_path(record->path, held->path_address);
	send_for_task(&record->head, sizeof(*record) + path_size, RECORD_LOSS_SYSCALLS);
}

/* Whether seccomp may have given it. No filter would choose the most common errors. */
static __always_inline bool may_be_refusal(__s64 result)
{
	return result < 0 && result > -FIRST_RESTART_ERRNO && result != -EAGAIN &&
	       result != -ENOENT && result != -EINTR && result != -ETIMEDOUT;
}

/* A call that seccomp refuses has no entry, so its return must bring the arguments. */
static __always_inline void send_return_with_args(const struct record_return *end,
						  struct pt_regs *regs, struct syscall_rule rule)
{
	struct record_call *record = scratch_space(SCRATCH_RETURN);
	__u64 path_address, path_size = 0;

	if (!record)
		return;
	record->head = end->head;
	record->head.type = RECORD_FILTERED_RETURN;
	record->result = end->result;
	path_address =
		read_call_args(regs, true, end->head.flags & CALL_COMPAT, rule, &record->args);
	if (path_address)
		path_size = read_path(record->path, path_address);
	send_for_task(&record->head, sizeof(*record) + path_size, RECORD_LOSS_RETURNS);
}

static __always_inline void report_return(struct pt_regs *regs, long result)
{
	__u32 tid = current_tid();
	__u32 tags = track_current(tid);
	struct record_return record;
	struct syscall_rule rule;
	bool compat, path_is_gone;
	__s32 nr;

	if ((tags & (TAG_TRACED | TAG_OWN)) != TAG_TRACED)
		return;
	compat = current_call_is_compat();
	nr = syscall_nr(regs, true);
	rule = rule_for(compat, nr);
	/* sigreturn wipes its own number. */
	if (!(rule.flags & RULE_RECORD) && nr != NO_SYSCALL)
		return;
	record.head = (struct record){ .type = RECORD_RETURN, .tid = tid };
	record.head.ts = bpf_ktime_get_boot_ns();
	/* A 32-bit call's error has to be sign-extended. */
	record.result = compat && (__u32)result >= -MAX_ERRNO ? (__s32)result : result;
	path_is_gone = (rule.flags & RULE_EXEC) && !result;
	if (settings.min_duration_ns) {
		__u64 task = bpf_get_current_task();
		struct held_call *held = bpf_map_lookup_elem(&held_calls, &task);

		/* If none is held, the call began before recording, and may be in a census. */
		if (held) {
			send_if_slow(&record, held, path_is_gone);
			return;
		}
	}
	if (unlikely(tags & TAG_PATH_UNREAD))
		set_progress(tid, 0);
	if (current_is_filtered() && nr != NO_SYSCALL) {
		record.head.flags = RETURN_IS_FILTERED | (compat ? CALL_COMPAT : 0);
		record.head.small = nr;
	}
	if (unlikely(tags & TAG_PATH_UNREAD) && rule.path_arg && !path_is_gone)
		send_return_with_path(&record, syscall_arg(regs, true, compat, rule.path_arg));
	else if (record.head.flags && may_be_refusal(record.result))
		send_return_with_args(&record, regs, rule);
	else if (unlikely(!slots_send(&record.head, sizeof(record), WRITER_RETURN)))
		send_for_task(&record.head, sizeof(record), RECORD_LOSS_RETURNS);
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_syscall_entry, struct pt_regs *regs, long id)
{
	report_entry(regs, id);
	return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_syscall_exit, struct pt_regs *regs, long result)
{
	report_return(regs, result);
	return 0;
}

SEC("tp/raw_syscalls/sys_enter")
int on_syscall_entry_by_perf(struct trace_event_raw_sys_enter *event)
{
	report_entry(current_user_regs(), event->id);
	return PASS_EVENT_ON;
}

SEC("tp/raw_syscalls/sys_exit")
int on_syscall_exit_by_perf(struct trace_event_raw_sys_exit *event)
{
	report_return(current_user_regs(), event->ret);
	return PASS_EVENT_ON;
}
