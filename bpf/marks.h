/* A mark arrives as a prctl(PR_SET_NAME), whose tracepoint costs other syscalls nothing. */
#pragma once

#include "tracking.h"

#define MAGIC_ARG 3
#define ADDRESS_ARG 4

int descends_from_weft(__u64 task);
int send_mark(__u32 tid, __u64 address);

static __always_inline bool may_mark(struct task_struct *task, __u32 tags)
{
	if (tags & TAG_TRACED)
		return true;
	if (settings.takes_callers_marks && task->real_cred->uid.val == settings.caller_uid)
		return true;
	return descends_from_weft(bpf_get_current_task());
}

/* For the current task, as it renames itself. */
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
