/* What a task waits for, as a key of wait_records.h. */
#pragma once

#include "calls.h"
#include "files.h"
#include "gil_layout.h"

#define FUTEX_COMMAND_MASK 0x7f
#define FUTEX_WAIT 0
#define FUTEX_LOCK_PI 6
#define FUTEX_WAIT_BITSET 9
#define FUTEX_LOCK_PI2 13
#define FUTEX_CONTENDED 2 /* the value of a lock that has waiters, in most libraries */
#define FUTEX_HAS_WAITERS 0x80000000U

#define MAX_POLLED 32
#define POLLFD_SIZE 8
#define FD_SET_SIZE (WAIT_MEMORY_SIZE / 2)

#define LOWEST_REAL_TIME_PRIO 99

struct blocked_call {
	__u32 wait; /* enum call_wait */
	__u64 first, second, third;
};

/* `nr` and `flags` are from read_blocked_call. */
static __always_inline __u32 call_wait_of(__s32 nr, __u8 flags)
{
	__u64 index = (__u32)nr;

	if (likely(index < SYSCALL_NR_LIMIT))
		return settings
			.call_waits[flags & CALL_COMPAT][bounded(index, SYSCALL_NR_LIMIT - 1)];
	if (nr == RESUMED_POLL)
		return WAITS_IN_POLL;
	if (nr == RESUMED_FUTEX)
		return WAITS_IN_FUTEX;
	return nr == NO_SYSCALL ? WAITS_OUTSIDE_CALLS : WAITS_FOR_UNKNOWN;
}

static __always_inline struct blocked_call blocked_call_of(struct pt_regs *regs, __s32 nr,
							   __u8 flags)
{
	bool compat = flags & CALL_COMPAT;

	return (struct blocked_call){
		.wait = call_wait_of(nr, flags),
		.first = syscall_arg(regs, USER_REGS_ARE_TYPED, compat, 1),
		.second = syscall_arg(regs, USER_REGS_ARE_TYPED, compat, 2),
		.third = syscall_arg(regs, USER_REGS_ARE_TYPED, compat, 3),
	};
}

static __always_inline __u32 at_most(__u64 value, __u32 limit)
{
	return value < limit ? value : limit;
}

/* Says which of the task's memory the call's wait depends on. Returns whether there is any. */
static __always_inline bool find_wait_memory(const struct blocked_call *call,
					     struct memory_range ranges[2])
{
	__u32 size;

	if (call->wait == WAITS_IN_FUTEX) {
		/* In two, since what lies before a futex may not be mapped. */
		ranges[0] = (struct memory_range){ (call->first & ~7ULL) - FUTEX_LEAD, FUTEX_LEAD,
						   FUTEX_FAR_LEAD - FUTEX_LEAD };
		ranges[1] =
			(struct memory_range){ call->first & ~7ULL, FUTEX_TAIL, FUTEX_FAR_LEAD };
	} else if (call->wait == WAITS_IN_POLL) {
		size = at_most((__u32)call->second, MAX_POLLED) * POLLFD_SIZE;
		ranges[0] = (struct memory_range){ call->first, size, 0 };
		ranges[1] = (struct memory_range){ 0 };
	} else if (call->wait == WAITS_IN_SELECT) {
		size = at_most(((__u32)call->first + 7ULL) / 8, FD_SET_SIZE);
		ranges[0] = (struct memory_range){ call->second, call->second ? size : 0, 0 };
		ranges[1] =
			(struct memory_range){ call->third, call->third ? size : 0, FD_SET_SIZE };
	} else {
		return false;
	}
	return true;
}

/* The slot of a describer, with what else a global function has to be told. */
#define HOW_SLOT_MASK 0xff
#define HOW_WAIT_SHIFT 8
#define HOW_IO_WAIT 0x10000

/* In a list, the describer's memory must have been filled in. */
__u64 key_of_block(__u64 task, __u32 how, __u64 first, __u64 second, __u64 third);

/* These take the describer's memory as read. */
__u64 key_of_futex(__u64 task, __u32 slot, __u64 address, __u32 operation, __u32 expected);
__u64 key_of_poll(__u64 task, __u32 slot, __u32 count, __u32 is_select);

/* How far the futex lies into something that looks like a GIL, or 0. It copies the far lead. */
__u32 find_gil_around(__u32 slot, __u64 futex);

/* 0 if what the futex lies `lead` bytes into is no GIL. Else this, and its holder's tid if known.
 */
#define IS_GIL (1ULL << 32)
__u64 examine_gil(__u64 task, __u32 slot, __u64 lead);

__u64 key_of_epoll(__u64 file, __u32 slot);
__u64 key_of_file_lock(__u64 task, __u64 file, __u32 slot, __u32 is_flock);
__u64 key_of_quota(__u64 task, __u32 slot);

/* While the task is being woken: the key of the descriptor that does it, or 0. */
__u64 key_of_ready_in_epoll(__u64 task, __u32 epoll_fd);
__u64 key_of_ready_in_poll(__u64 task);

static __always_inline __u64 read_wait(struct task_struct *task, __u64 address, __u32 slot,
				       const struct blocked_call *call, __u8 flags)
{
	bool io_wait = flags & CALL_IO_WAIT;

	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
		return KEY_NONE;
	if (unlikely(task->reclaim_state || (!io_wait && task_is_stalled_on_memory(task))))
		return KEY_RECLAIM;
	/* The most common case of key_of_block, without the call. */
	if (slot == DESCRIBER_SWITCH && call->wait == WAITS_FOR_DESCRIPTOR && !io_wait)
		return quick_key_of_file(file_of(address, call->first), slot);
	return key_of_block(address,
			    slot | call->wait << HOW_WAIT_SHIFT | (io_wait ? HOW_IO_WAIT : 0),
			    call->first, call->second, call->third);
}

/* Whether its cgroup, or one above, has used up its time on the CPU where the task last ran. */
static __always_inline bool task_is_throttled(struct task_struct *task)
{
	if (!bpf_core_field_exists(struct cfs_rq, throttle_count))
		return false;
	return task->se.cfs_rq->throttle_count && task->prio > LOWEST_REAL_TIME_PRIO;
}
