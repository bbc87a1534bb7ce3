/* The details of the call that a census finds a task in. */
#pragma once

#include "calls.h"
#include "files.h"
#include "targets.h"

static __always_inline __u64 name_listed_file(__u64 task, const struct call_details *details,
					      __u32 position)
{
	__s32 fd = (__s32)details->values[bounded(position - 1, CALL_REGISTERS - 1)];

	return position && fd >= 0 ? tell_of_file(file_of(task, fd), DESCRIBER_CENSUS) : 0;
}

/* Naming a file sends a record, so this must come before the task's own record gets its time. */
static __always_inline void read_listed_call(struct task_struct *task, __u64 address, __u32 tags,
					     struct listed_call *call)
{
	struct pt_regs *regs = task_user_regs(task);
	bool compat = task_call_is_compat(task);
	__s32 nr = syscall_nr(regs, USER_REGS_ARE_TYPED);

	call->nr = NO_SYSCALL;
	if (nr < 0 || !(rule_for(compat, nr).flags & RULE_RECORD) || task_is_on_cpu(task) ||
	    (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)))
		return;
	/* A task may have joined the cgroup since it was classified. */
	if (!(tags & TAG_CLASSIFIED) || (settings.target == TARGET_CGROUP && !(tags & TAG_TRACED)))
		tags = classify_task(address);
	if ((tags & (TAG_TRACED | TAG_OWN)) != TAG_TRACED)
		return;
	call->nr = nr;
	call->rule = detail_rule_for(compat, nr);
	read_call_values(regs, USER_REGS_ARE_TYPED, compat, &call->details);
	call->details.file = name_listed_file(address, &call->details, call->rule.file_arg);
	call->details.file2 = name_listed_file(address, &call->details, call->rule.file2_arg);
}
