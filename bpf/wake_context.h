/* Whether a wake-up comes from the current thread or from an interrupt, and from which kind. */
#pragma once

#include "reads.h"
#include "ring.h"

/* The preempt count's hardirq bits moved up in Linux 7; this covers both places. */
#define IN_HARDIRQ_MASK 0x7fff0000
#define IN_SOFTIRQ_MASK 0x00000100

#define KSOFTIRQD_NAME 0x71726974666f736bULL /* its first eight letters */

/* Monotonic, real and boot time. */
#define TIMER_CLOCKS 3

enum softirq_vector {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_TX = 2,
	SOFTIRQ_NET_RX = 3,
	SOFTIRQ_BLOCK = 4,
	SOFTIRQ_IRQ_POLL = 5,
	SOFTIRQ_HRTIMER = 8,
};

/*
 * BPF can name a per-CPU variable only if the kernel keeps data symbols. This CPU's run queue is
 * one, the current task leads to it, and BTF gives the distance to any other. NULL if unknown.
 */
static __always_inline void *this_cpu_variable(__u64 *remembered,
					       const volatile __s64 *distance_from_rq)
{
	struct task_struct *task;

	if (likely(*remembered))
		return (void *)*remembered;
	if (!*distance_from_rq || !bpf_core_field_exists(struct sched_entity, cfs_rq))
		return NULL;
	task = current_task();
	*remembered = (__u64)BPF_CORE_READ(task, se.cfs_rq, rq) + *distance_from_rq;
	return (void *)*remembered;
}

static __always_inline bool current_is_ksoftirqd(void)
{
	struct task_struct *task = current_task();

	return (READ(task, flags) & PF_KTHREAD) && READ_AT((__u64 *)task->comm) == KSOFTIRQD_NAME;
}

static __always_inline __u32 preempt_count(struct cpu_state *cpu)
{
#if defined(__TARGET_ARCH_x86)
	__u32 *count =
		this_cpu_variable(&cpu->preempt_count_address, &settings.preempt_count_from_rq);

	/* Without the count, only the thread that runs nothing but softirqs is known to be in one.
	 */
	if (!count)
		return current_is_ksoftirqd() ? IN_SOFTIRQ_MASK : 0;
	return READ_AT(count);
#else
	return CURRENT_FIELD(thread_info.preempt_count);
#endif
}

static __always_inline bool timer_is_running(struct cpu_state *cpu)
{
	struct hrtimer_cpu_base *timers =
		this_cpu_variable(&cpu->timers_address, &settings.timers_from_rq);
	__u64 running = 0;

	if (!timers)
		return false;
#pragma unroll
	for (__u64 clock = 0; clock < TIMER_CLOCKS; clock++) {
		struct hrtimer_clock_base *base =
			(void *)timers + bpf_core_field_offset(timers->clock_base) +
			clock * bpf_core_type_size(struct hrtimer_clock_base);

		running |= (__u64)READ(base, running);
	}
	return running;
}

/*
 * Loopback and veth deliver in a softirq that the sender runs itself, as it leaves the driver.
 * That is a wake-up by the sender.
 */
static __always_inline __u8 flags_in_softirq(const struct softirq_notes *notes)
{
	switch (notes->vector) {
	case SOFTIRQ_NET_RX:
		if (notes->delivered_by && notes->delivered_by == current_tid())
			return 0;
		return WAKING_SOFTIRQ | WAKING_BY_NETWORK;
	case SOFTIRQ_NET_TX:
		return WAKING_SOFTIRQ | WAKING_BY_NETWORK;
	case SOFTIRQ_TIMER:
	case SOFTIRQ_HRTIMER:
		return WAKING_SOFTIRQ | WAKING_BY_TIMER;
	case SOFTIRQ_BLOCK:
	case SOFTIRQ_IRQ_POLL:
		return WAKING_SOFTIRQ | WAKING_BY_DISK;
	default:
		return WAKING_SOFTIRQ;
	}
}

/* The WAKING_ flags of a wake-up that is made now; 0 if the current thread makes it. */
static __always_inline __u8 waking_flags(void)
{
	struct cpu_state *cpu = this_cpu_state();
	__u32 count;

	if (!cpu)
		return 0;
	count = preempt_count(cpu);
	if (count & IN_HARDIRQ_MASK)
		return WAKING_HARDIRQ | (timer_is_running(cpu) ? WAKING_BY_TIMER : 0);
	return count & IN_SOFTIRQ_MASK ? flags_in_softirq(&cpu->softirq) : 0;
}
