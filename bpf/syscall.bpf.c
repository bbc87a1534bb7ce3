/* Syscalls: a record at each end, or with a minimum duration one record for a slow call. */
#include "call_details.h"
#include "calls.h"
#include "files.h"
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

/*
 * Naming a descriptor may send a record of its own. So each record reads the clock after that, and
 * reaches the collector second.
 */

/* The details in the scratch space lack only their texts. */
static __noinline void send_detailed_entry(const struct record_enter *entry, __u32 path_arg)
{
	struct call_space *space = scratch_space(SCRATCH_ENTER);
	bool compat = entry->head.flags & CALL_COMPAT;
	struct detail_rule rule = detail_rule_for(compat, entry->args.nr);
	__u32 input_arg = rule.extra < FIRST_OUTPUT_EXTRA ? rule.extra_arg : 0;
	struct record_enter *record;

	if (!space)
		return;
	if (read_call_texts(SCRATCH_ENTER, path_arg, input_arg, rule.extra, compat))
		set_progress(entry->head.tid, TAG_PATH_UNREAD);
	record = RECORD_IN(space, struct record_enter);
	*record = *entry;
	record->head.flags |= CALL_HAS_DETAILS;
	record->head.ts = bpf_ktime_get_boot_ns();
	send_for_task(&record->head, sizeof(*record) + size_of_details(&space->details),
		      RECORD_LOSS_SYSCALLS);
}

/* The current task's entry in held_calls, or NULL if there is no room. */
static __always_inline struct held_call *need_held_call(struct call_space *space)
{
	__u64 task = bpf_get_current_task();
	struct held_call *held = bpf_map_lookup_elem(&held_calls, &task);
	struct held_call *blank = (struct held_call *)space->texts;

	if (likely(held))
		return held;
	blank->start_ts = 0;
	bpf_map_update_elem(&held_calls, &task, blank, BPF_ANY);
	return bpf_map_lookup_elem(&held_calls, &task);
}

/* Not inlined: Linux 5.10 has no stack left for the call while a task is described. */
static __noinline void hold_call(const struct record_enter *entry, __u64 path_address)
{
	struct call_space *space = scratch_space(SCRATCH_ENTER);
	struct held_call *held = space ? need_held_call(space) : NULL;
	bool compat = entry->head.flags & CALL_COMPAT;
	struct cpu_state *cpu_state;

	if (!held) {
		cpu_state = this_cpu_state();
		if (cpu_state)
			count_loss(cpu_state, RECORD_LOSS_SYSCALLS, bpf_ktime_get_boot_ns());
		return;
	}
	held->start_ts = 0;
	held->rule = detail_rule_for(compat, entry->args.nr);
	if (path_address || held->rule.extra)
		held->visible_tid = visible_tid(bpf_get_current_task());
	held->args = entry->args;
	held->path_address = path_address;
	held->tid = entry->head.tid;
	held->flags = entry->head.flags;
	held->details = space->details;
	held->start_ts = bpf_ktime_get_boot_ns();
}

static __always_inline void make_brief(struct record_enter *record)
{
	struct record_brief_enter *brief = (struct record_brief_enter *)record;
	struct call_args args = record->args;
	__u64 file = file_of(bpf_get_current_task(), args.fd);

	compiler_barrier();
	brief->head.flags |= CALL_IS_BRIEF;
	brief->head.small = args.nr;
	brief->fd = args.fd;
	brief->size = args.size;
	brief->file = tell(quick_key_of_file(file, DESCRIBER_ENTER), DESCRIBER_ENTER);
	compiler_barrier();
}

static __always_inline void report_entry(struct pt_regs *regs, long id)
{
	__u32 tid = current_tid();
	__u32 tags = track_current(tid);
	struct record_enter record;
	struct syscall_rule rule;
	struct call_space *space;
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
	if (settings.min_duration_ns || (rule.flags & RULE_DETAILED) || record.args.size >> 32) {
		space = scratch_space(SCRATCH_ENTER);
		if (!space)
			return;
		read_call_values(regs, true, compat, &space->details);
		/* Also for a held call: by its return, the descriptor may be another file's. */
		if (rule.flags & (RULE_BRIEF | RULE_DETAILED))
			describe_entry(SCRATCH_ENTER, record.args.nr, compat);
		if (settings.min_duration_ns)
			hold_call(&record, path_address);
		else
			send_detailed_entry(&record, rule.path_arg);
		return;
	}
	if (rule.flags & RULE_BRIEF)
		make_brief(&record);
	record.head.ts = bpf_ktime_get_boot_ns();
	if (!send_hot(&record.head, sizeof(record), WRITER_ENTER, RECORD_LOSS_SYSCALLS))
		note_missed(tid);
}

/*
 * Adds what the call has made to the details in the scratch space. With `wants_inputs` it also
 * reads what the call was given, which by now the call itself has brought into memory.
 */
static __noinline void describe_return(bool compat, __s32 nr, __s64 result, bool wants_inputs)
{
	struct call_space *space = scratch_space(SCRATCH_RETURN);
	struct detail_rule details = detail_rule_for(compat, nr);
	struct syscall_rule rule = rule_for(compat, nr);
	bool wants_extra = wants_inputs;

	/* After an exec the addresses are another program's. */
	if (!space || ((rule.flags & RULE_EXEC) && !result))
		return;
	if (details.extra >= FIRST_OUTPUT_EXTRA)
		wants_extra = result > 0 || (!result && details.extra != EXTRA_STATUS);
	/* An interrupted sleep may have written what is left over what was asked. */
	else if (details.extra == EXTRA_TIME && result <= -FIRST_RESTART_ERRNO)
		wants_extra = false;
	read_call_texts(SCRATCH_RETURN, wants_inputs ? rule.path_arg : 0,
			wants_extra ? details.extra_arg : 0, details.extra, compat);
	/* Both ends of a pipe have one name. */
	if (details.extra == EXTRA_PAIR && space->details.extra_size)
		space->details.made_file = name_descriptor(SCRATCH_RETURN, *(__s32 *)space->texts);
	else if ((rule.flags & RULE_MAKES_FD) && result >= 0)
		space->details.made_file = name_descriptor(SCRATCH_RETURN, (__s32)result);
}

static __always_inline void send_if_slow(const struct record_return *end, struct held_call *held)
{
	__u64 start_ts = held->start_ts;
	struct record_call *record;
	struct call_space *space;

	held->start_ts = 0;
	if (!start_ts || bpf_ktime_get_boot_ns() - start_ts < settings.min_duration_ns)
		return;
	space = scratch_space(SCRATCH_RETURN);
	if (!space)
		return;
	space->details = held->details;
	describe_return(held->flags & CALL_COMPAT, held->args.nr, end->result, true);
	record = RECORD_IN(space, struct record_call);
	record->head = end->head;
	record->head.type = RECORD_CALL;
	record->head.flags = held->flags | CALL_HAS_DETAILS;
	record->head.ts = bpf_ktime_get_boot_ns();
	record->args = held->args;
	record->start_ts = start_ts;
	record->result = end->result;
	send_for_task(&record->head, sizeof(*record) + size_of_details(&space->details),
		      RECORD_LOSS_SYSCALLS);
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
	struct call_space *space = scratch_space(SCRATCH_RETURN);
	bool compat = end->head.flags & CALL_COMPAT;
	struct record_call *record;

	if (!space)
		return;
	record = RECORD_IN(space, struct record_call);
	read_call_args(regs, true, compat, rule, &record->args);
	read_call_values(regs, true, compat, &space->details);
	describe_entry(SCRATCH_RETURN, end->head.small, compat);
	describe_return(compat, end->head.small, end->result, true);
	record->head = end->head;
	record->head.type = RECORD_FILTERED_RETURN;
	record->head.flags |= CALL_HAS_DETAILS;
	record->head.ts = bpf_ktime_get_boot_ns();
	record->result = end->result;
	send_for_task(&record->head, sizeof(*record) + size_of_details(&space->details),
		      RECORD_LOSS_RETURNS);
}

/* Returns false, and sends nothing, if there turn out to be no details. */
static __always_inline bool send_detailed_return(const struct record_return *plain,
						 struct pt_regs *regs, bool compat, __s32 nr,
						 bool wants_inputs)
{
	struct call_space *space = scratch_space(SCRATCH_RETURN);
	struct record_return *record;

	if (!space)
		return false;
	read_call_values(regs, true, compat, &space->details);
	describe_return(compat, nr, plain->result, wants_inputs);
	if (!space->details.made_file && !space->details.path_size && !space->details.extra_size)
		return false;
	record = RECORD_IN(space, struct record_return);
	*record = *plain;
	record->head.flags |= CALL_HAS_DETAILS;
	record->head.ts = bpf_ktime_get_boot_ns();
	send_for_task(&record->head, sizeof(*record) + size_of_details(&space->details),
		      RECORD_LOSS_RETURNS);
	return true;
}

static __always_inline void report_return(struct pt_regs *regs, long result)
{
	__u32 tid = current_tid();
	__u32 tags = track_current(tid);
	struct record_return record;
	bool compat, lacks_inputs;
	__u8 rule_flags;
	__s32 nr;

	if ((tags & (TAG_TRACED | TAG_OWN)) != TAG_TRACED)
		return;
	compat = current_call_is_compat();
	nr = syscall_nr(regs, true);
	rule_flags = rule_flags_for(compat, nr);
	/* sigreturn wipes its own number. */
	if (!(rule_flags & RULE_RECORD) && nr != NO_SYSCALL)
		return;
	record.head = (struct record){ .type = RECORD_RETURN, .tid = tid };
	/* A 32-bit call's error has to be sign-extended. */
	record.result = compat && (__u32)result >= -MAX_ERRNO ? (__s32)result : result;
	if (settings.min_duration_ns) {
		__u64 task = bpf_get_current_task();
		struct held_call *held = bpf_map_lookup_elem(&held_calls, &task);

		/* If none is held, the call began before recording, and may be in a census. */
		if (held) {
			send_if_slow(&record, held);
			return;
		}
	}
	lacks_inputs = tags & TAG_PATH_UNREAD;
	if (unlikely(lacks_inputs))
		set_progress(tid, 0);
	if (unlikely(current_is_filtered()) && nr != NO_SYSCALL) {
		record.head.flags = RETURN_IS_FILTERED | (compat ? CALL_COMPAT : 0);
		record.head.small = nr;
		if (may_be_refusal(record.result)) {
			send_return_with_args(&record, regs, rule_for(compat, nr));
			return;
		}
	}
	if (unlikely(lacks_inputs || (rule_flags & (RULE_MAKES_FD | RULE_HAS_OUTPUT))) &&
	    send_detailed_return(&record, regs, compat, nr, lacks_inputs))
		return;
	record.head.ts = bpf_ktime_get_boot_ns();
	if (!send_hot(&record.head, sizeof(record), WRITER_RETURN, RECORD_LOSS_RETURNS))
		note_missed(tid);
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
