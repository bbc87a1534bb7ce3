/* Reads a syscall's number and arguments from a task's registers. */
#pragma once

#include "reads.h"
#include "ring.h"

#ifdef READS_DIRECTLY
/* As task_user_regs, with no call: every kernel stack has them in the same place. */
static __always_inline struct pt_regs *quick_user_regs(struct task_struct *task)
{
	struct cpu_state *cpu = this_cpu_state();
	__u64 stack = (__u64)READ(task, stack);

	if (unlikely(cpu && !cpu->user_regs_offset))
		cpu->user_regs_offset =
			address_of(current_user_regs()) - (__u64)READ(current_task(), stack);
	return bpf_rdonly_cast((void *)stack + (cpu ? cpu->user_regs_offset : 0),
			       CAST_TO_REGISTERS);
}
#else
#define quick_user_regs task_user_regs
#endif

/* Keeps the compiler from testing one copy of the index and using another. */
static __always_inline __u64 rule_index(__s32 nr)
{
	__u64 index = (__u32)nr;

	asm volatile("" : "+r"(index));
	return index;
}

static __always_inline __u8 rule_flags_for(bool compat, __s32 nr)
{
	__u64 index = rule_index(nr);

	if (likely(index < SYSCALL_NR_LIMIT))
		return settings.rules[compat][index].flags;
	return settings.record_unknown_syscalls ? RULE_RECORD | RULE_DETAILED : 0;
}

/* Without the rule's details, which most callers do not need. */
static __always_inline struct syscall_rule rule_for(bool compat, __s32 nr)
{
	struct syscall_rule rule = {
		.flags = settings.record_unknown_syscalls ? RULE_RECORD | RULE_DETAILED : 0,
	};
	__u64 index = rule_index(nr);

	if (likely(index < SYSCALL_NR_LIMIT)) {
		const volatile struct syscall_rule *known = &settings.rules[compat][index];

		rule.flags = known->flags;
		rule.fd_arg = known->fd_arg;
		rule.size_arg = known->size_arg;
		rule.path_arg = known->path_arg;
	}
	return rule;
}

static __always_inline struct detail_rule detail_rule_for(bool compat, __s32 nr)
{
	struct detail_rule rule = { 0 };
	__u64 index = rule_index(nr);

	if (likely(index < SYSCALL_NR_LIMIT)) {
		const volatile struct detail_rule *known = &settings.rules[compat][index].details;

		rule.file_arg = known->file_arg;
		rule.file2_arg = known->file2_arg;
		rule.extra_arg = known->extra_arg;
		rule.extra = known->extra;
	}
	return rule;
}

/* Begins a call's details, with nothing in them but its registers. */
static __always_inline void read_call_values(struct pt_regs *regs, bool typed, bool compat,
					     struct call_details *details)
{
	*details = (struct call_details){ 0 };
#pragma unroll
	for (__u32 i = 0; i < CALL_REGISTERS; i++)
		details->values[i] = syscall_arg(regs, typed, compat, i + 1);
}

/* Fills in all but the number, and returns the address of the path or 0. */
static __always_inline __u64 read_call_args(struct pt_regs *regs, bool typed, bool compat,
					    struct syscall_rule rule, struct call_args *args)
{
	args->fd = rule.fd_arg ? (__s32)syscall_arg(regs, typed, compat, rule.fd_arg) : 0;
	args->size = rule.size_arg ? syscall_arg(regs, typed, compat, rule.size_arg) : 0;
	return rule.path_arg ? syscall_arg(regs, typed, compat, rule.path_arg) : 0;
}

/*
 * Which wait restart_syscall goes on with. The kernel keeps a union whose tag is a function's
 * address, which BPF cannot look up. But poll and futex both begin it with their first argument,
 * and where poll then has a boolean, futex has flags of which a higher one is always set.
 */
static __always_inline __s32 read_resumed_call(struct task_struct *task, __u64 first_arg)
{
	if ((__u64)BPF_CORE_READ(task, restart_block.poll.ufds) != first_arg)
		return RESUMED_SLEEP;
	if (task->restart_block.futex.flags > 1)
		return RESUMED_FUTEX;
	return task->restart_block.poll.nfds ? RESUMED_POLL : RESUMED_SLEEP;
}

/*
 * The syscall that a blocked task is in, a RESUMED_ one or NO_SYSCALL. Adds the CALL_ flags that
 * apply.
 */
static __always_inline __s32 read_blocked_call(struct task_struct *task, struct pt_regs *regs,
					       __u8 *flags)
{
	bool compat = task_call_is_compat(task);
	__u8 rule_flags;
	__s32 nr;

	if (task_waits_for_io(task))
		*flags |= CALL_IO_WAIT;
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
		return NO_SYSCALL;
	nr = syscall_nr(regs, USER_REGS_ARE_TYPED);
	rule_flags = rule_flags_for(compat, nr);
	if (compat)
		*flags |= CALL_COMPAT;
	if ((rule_flags & RULE_POLLS) &&
	    !(__u32)syscall_arg(regs, USER_REGS_ARE_TYPED, compat, rule_for(compat, nr).size_arg))
		*flags |= CALL_POLLS_NOTHING;
	if (unlikely(rule_flags & RULE_RESUMES))
		return read_resumed_call(task, syscall_arg(regs, USER_REGS_ARE_TYPED, compat, 1));
	return nr;
}
