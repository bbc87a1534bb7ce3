/* arm64's part of vmlinux.h. */
#pragma once

struct thread_info {
	unsigned long flags;
	__u64 preempt_count;
	__u32 cpu;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};

struct pt_regs {
	__u64 regs[31];
	__u64 sp;
	__u64 pc;
	__u64 orig_x0;
	__s32 syscallno;
};
