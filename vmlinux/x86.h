/* x86-64's part of vmlinux.h. */
#pragma once

struct thread_info {
	__u32 status;
	__u32 cpu;
};

struct thread_struct {
	unsigned long fsbase;
};

struct pt_regs {
	unsigned long r14, bp, bx, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, sp;
};
