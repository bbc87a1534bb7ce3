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

/* What small hooks note for the next switch or wake-up on their CPU. */
struct cpu_notes {
	__u32 softirq_vector;
	__u32 queued_by;    /* the thread whose packet waits for the next softirq */
	__u32 delivered_by; /* the thread whose packet this softirq delivers */
	__u32 dirtier, dirtied_pages;
	__u64 dirtied_ts;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_notes);
} cpu_notes SEC(".maps") __weak;

static __always_inline struct cpu_notes *this_cpu_notes(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&cpu_notes, &only);
}

/*
 * BPF can name a per-CPU variable only if the kernel keeps data symbols. This CPU's run queue is
 * one, the current task leads to it, and BTF gives the distance to any other. NULL if unknown.
 */
static __always_inline void *this_cpu_variable(__s64 distance_from_rq)
{
	struct cpu_state *cpu = this_cpu_state();

	if (!distance_from_rq || !cpu || !bpf_core_field_exists(struct sched_entity, cfs_rq))
		return NULL;
	if (unlikely(!cpu->run_queue)) {
		struct task_struct *task = current_task();

		cpu->run_queue = (__u64)BPF_CORE_READ(task, se.cfs_rq, rq);
	}
	return (void *)(cpu->run_queue + distance_from_rq);
}

static __always_inline bool current_is_ksoftirqd(void)
{
	struct task_struct *task = current_task();

	return (READ(task, flags) & PF_KTHREAD) && READ_AT((__u64 *)task->comm) == KSOFTIRQD_NAME;
}

static __always_inline __u32 preempt_count(void)
{
#if defined(__TARGET_ARCH_x86)
	__u32 *count = this_cpu_variable(settings.preempt_count_from_rq);

	/* Without the count, only the thread that runs nothing but softirqs is known to be in one.
	 */
	if (!count)
		return current_is_ksoftirqd() ? IN_SOFTIRQ_MASK : 0;
	return READ_AT(count);
#else
	return CURRENT_FIELD(thread_info.preempt_count);
#endif
}

static __always_inline bool timer_is_running(void)
{
	struct hrtimer_cpu_base *timers = this_cpu_variable(settings.timers_from_rq);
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
static __always_inline __u8 flags_in_softirq(void)
{
	struct cpu_notes *notes = this_cpu_notes();

	switch (notes ? notes->softirq_vector : 0) {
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
	__u32 count = preempt_count();

	if (count & IN_HARDIRQ_MASK)
		return WAKING_HARDIRQ | (timer_is_running() ? WAKING_BY_TIMER : 0);
	return count & IN_SOFTIRQ_MASK ? flags_in_softirq() : 0;
}
