/* Reads a syscall's number and arguments from a task's registers. */
#pragma once

#include "shared.h"

static __always_inline struct syscall_rule rule_for(bool compat, __s32 nr)
{
	struct syscall_rule rule = { .flags = settings.record_unknown_syscalls ? RULE_RECORD : 0 };
	__u64 index = (__u32)nr;

	if (likely(index < SYSCALL_NR_LIMIT)) {
		const volatile struct syscall_rule *known = &settings.rules[compat][index];

		rule.flags = known->flags;
		rule.fd_arg = known->fd_arg;
		rule.size_arg = known->size_arg;
		rule.path_arg = known->path_arg;
	}
	return rule;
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
static __always_inline __s32 read_blocked_call(struct task_struct *task, __u8 *flags)
{
	struct pt_regs *regs = task_user_regs(task);
	bool compat = task_call_is_compat(task);
	struct syscall_rule rule;
	__s32 nr;

	if (task_waits_for_io(task))
		*flags |= CALL_IO_WAIT;
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
		return NO_SYSCALL;
	nr = syscall_nr(regs, USER_REGS_ARE_TYPED);
	rule = rule_for(compat, nr);
	if (compat)
		*flags |= CALL_COMPAT;
	if ((rule.flags & RULE_POLLS) &&
	    !(__u32)syscall_arg(regs, USER_REGS_ARE_TYPED, compat, rule.size_arg))
		*flags |= CALL_POLLS_NOTHING;
	if (unlikely(rule.flags & RULE_RESUMES))
		return read_resumed_call(task, syscall_arg(regs, USER_REGS_ARE_TYPED, compat, 1));
	return nr;
}
