/* Every difference between kernels and architectures, behind accessors. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "records.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define compiler_barrier() asm volatile("" ::: "memory")

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000

#define TASK_ASLEEP 0x3 /* interruptible or not */
#define TASK_NEW 0x800
#define KERNEL_STACK_SIZE 16384
#define MAX_PID_LEVELS 32

/* A plain load needs a typed pointer, which 5.11 added (3ca1032ab7ab). Otherwise ask a helper. */
#define CURRENT_FIELD(field)                                                         \
	(bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf) \
		 ? bpf_get_current_task_btf()->field                                 \
		 : BPF_CORE_READ(current_task(), field))

/* 0 unless the size is within the limit, in a form that every verifier can follow. */
static __always_inline __u64 bounded(__u64 size, __u64 limit)
{
	asm volatile("" : "+r"(size));
	if (size > limit)
		size = 0;
	asm volatile("" : "+r"(size));
	return size;
}

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

/* Since 6.10 the JIT inlines the typed pointer's helper, so this makes no call. */
static __always_inline __u32 current_tid(void)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf))
		return bpf_get_current_task_btf()->pid;
	return bpf_get_current_pid_tgid();
}

/* The verifier lets only plain numbers into a global function. */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address;

	bpf_probe_read_kernel(&address, sizeof(address), &pointer);
	return address;
}

static __always_inline __u32 task_state(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return BPF_CORE_READ(task, __state);
	return BPF_CORE_READ((struct task_struct___old *)task, state);
}

/* From here on, `task` must be a pointer whose type the verifier knows. */

/*
 * As address_of, with no call. The distance between two pointers is a plain number, and the current
 * task can be had both as a pointer and as a number.
 */
static __always_inline __u64 task_address(struct task_struct *task)
{
	__u64 distance = (__u64)task;

	if (!bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf))
		return address_of(task);
	asm volatile("%0 -= %1" : "+r"(distance) : "r"(bpf_get_current_task_btf()));
	return bpf_get_current_task() + distance;
}

static __always_inline __u32 task_cpu(struct task_struct *task)
{
	if (bpf_core_field_exists(task->thread_info.cpu))
		return task->thread_info.cpu;
	return ((struct task_struct___old *)task)->cpu;
}

/* on_cpu is an int in some kernels and a byte in others. */
static __always_inline bool task_is_on_cpu(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline bool task_waits_for_io(struct task_struct *task)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): libbpf covers every size */
	return BPF_CORE_READ_BITFIELD(task, in_iowait);
}

/* Only a kernel that measures pressure sets it. */
static __always_inline bool task_is_stalled_on_memory(struct task_struct *task)
{
	if (!bpf_core_field_exists(task->in_memstall))
		return false;
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): libbpf covers every size */
	return BPF_CORE_READ_BITFIELD(task, in_memstall);
}

/* The helper came in 5.15 (dd6e10fbd9fb). Before it, they are at the kernel stack's top. */
static __always_inline struct pt_regs *task_user_regs(struct task_struct *task)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
		return (struct pt_regs *)bpf_task_pt_regs(task);
	return (struct pt_regs *)((__u64)BPF_CORE_READ(task, stack) + KERNEL_STACK_SIZE -
				  bpf_core_type_size(struct pt_regs));
}

static __always_inline struct pt_regs *current_user_regs(void)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
		return task_user_regs(bpf_get_current_task_btf());
	return task_user_regs(current_task());
}

/* `typed` is a constant that says whether `regs` can be read with plain loads. */
#define REGISTER(from, typed, name) ((typed) ? (from)->name : BPF_CORE_READ(from, name))
#define USER_REGS_ARE_TYPED bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs)

/* Keeps the compiler from folding several relocated loads into one at a computed offset. */
#define RETURN_REGISTER(name)                              \
	do {                                               \
		__u64 value = REGISTER(regs, typed, name); \
		asm volatile("" : "+r"(value));            \
		return value;                              \
	} while (0)

#if defined(__TARGET_ARCH_x86)

#define COMPAT_FIELD thread_info.status
#define COMPAT_BIT 0x0002 /* TS_COMPAT is per call, so `int 0x80` from 64-bit code counts */
#define SYSCALL_NR_REGISTER orig_ax
#define PC_REGISTER ip
#define FRAME_REGISTER bp
#define EXTRA_REGISTER bx
#define RESULT_REGISTER ax
#define GOROUTINE_REGISTER r14
#define RETURN_POPS 8
#define THREAD_POINTER_FIELD thread.fsbase

/* Meaningless outside Go. Before Go 1.17, and in its assembly, only the TLS has it. */
static __always_inline __u64 goroutine_of(struct pt_regs *user, __u64 thread_pointer)
{
	__u64 goroutine = 0;

	bpf_probe_read_user(&goroutine, sizeof(goroutine),
			    (void *)thread_pointer - sizeof(goroutine));
	return goroutine;
}

/* Before a function has saved anything, or at its last instruction. */
static __always_inline __u64 return_address(struct pt_regs *regs, __u64 first_stack_pointer)
{
	__u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (void *)first_stack_pointer);
	return address;
}

static __always_inline __u64 native_arg(struct pt_regs *regs, bool typed, __u32 position)
{
	switch (position) {
	case 1:
		RETURN_REGISTER(di);
	case 2:
		RETURN_REGISTER(si);
	case 3:
		RETURN_REGISTER(dx);
	case 4:
		RETURN_REGISTER(r10);
	case 5:
		RETURN_REGISTER(r8);
	default:
		RETURN_REGISTER(r9);
	}
}

static __always_inline __u64 compat_arg(struct pt_regs *regs, bool typed, __u32 position)
{
	switch (position) {
	case 1:
		RETURN_REGISTER(bx);
	case 2:
		RETURN_REGISTER(cx);
	case 3:
		RETURN_REGISTER(dx);
	case 4:
		RETURN_REGISTER(si);
	case 5:
		RETURN_REGISTER(di);
	default:
		RETURN_REGISTER(bp);
	}
}

#elif defined(__TARGET_ARCH_arm64)

#define COMPAT_FIELD thread_info.flags
#define COMPAT_BIT (1 << 22) /* TIF_32BIT */
#define SYSCALL_NR_REGISTER syscallno
#define PC_REGISTER pc
#define FRAME_REGISTER regs[29]
#define EXTRA_REGISTER regs[30]
#define RESULT_REGISTER regs[0]
#define GOROUTINE_REGISTER regs[28]
#define RETURN_POPS 0
#define THREAD_POINTER_FIELD thread.uw.tp_value

static __always_inline __u64 goroutine_of(struct pt_regs *user, __u64 thread_pointer)
{
	return BPF_CORE_READ(user, GOROUTINE_REGISTER);
}

/* Without the pointer signature that it may have gained since the entry. */
static __always_inline __u64 return_address(struct pt_regs *saved, __u64 first_stack_pointer)
{
	return BPF_CORE_READ(saved, regs[30]) & ((1ULL << 48) - 1);
}

static __always_inline __u64 native_arg(struct pt_regs *regs, bool typed, __u32 position)
{
	switch (position) {
	case 1:
		RETURN_REGISTER(orig_x0);
	case 2:
		RETURN_REGISTER(regs[1]);
	case 3:
		RETURN_REGISTER(regs[2]);
	case 4:
		RETURN_REGISTER(regs[3]);
	case 5:
		RETURN_REGISTER(regs[4]);
	default:
		RETURN_REGISTER(regs[5]);
	}
}

#define compat_arg native_arg

#endif

static __always_inline bool current_call_is_compat(void)
{
	return CURRENT_FIELD(COMPAT_FIELD) & COMPAT_BIT;
}

static __always_inline bool current_is_filtered(void)
{
	return bpf_core_field_exists(((struct task_struct *)0)->seccomp.mode) &&
	       CURRENT_FIELD(seccomp.mode);
}

static __always_inline bool task_call_is_compat(struct task_struct *task)
{
	return task->COMPAT_FIELD & COMPAT_BIT;
}

/* NO_SYSCALL if a fault or an interrupt brought the task into the kernel. */
static __always_inline __s32 syscall_nr(struct pt_regs *regs, bool typed)
{
	return REGISTER(regs, typed, SYSCALL_NR_REGISTER);
}

static __always_inline __u64 syscall_arg(struct pt_regs *regs, bool typed, bool compat,
					 __u32 position)
{
	if (compat)
		return (__u32)compat_arg(regs, typed, position);
	return native_arg(regs, typed, position);
}
