/* Switches and wake-ups. */
#include "calls.h"
#include "slots.h"
#include "stacks.h"

#include <bpf/bpf_tracing.h>

#define STATE_BITS 0xffff
#define PREV_STATE_ARG 3

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	struct record_switch record = { .head.type = RECORD_SWITCH, .syscall_nr = NO_SYSCALL };
	__u32 prev_tags = track(prev);
	__u32 next_tags = track(next);
	/* The collector needs the last switch of any task that it knows, to forget the task. */
	bool prev_matters =
		(prev_tags & TAG_TRACED) || ((prev_tags & TAG_DESCRIBED) && prev->exit_state);
	__u32 state;

	/* A dead task may have lost its tags with its tid, and still has to leave the CPU. */
	if (!prev_matters && !(next_tags & TAG_TRACED) && !(prev->exit_state && !prev_tags) &&
	    !(settings.target == TARGET_NODE && recording))
		return 0;
	/* The argument came in 5.18 (9c2136be0878). A waker can change the field under us. */
	state = settings.switch_has_state ? (__u32)ctx[PREV_STATE_ARG] : task_state(prev);
	if (preempted)
		record.head.flags |= SWITCH_PREEMPTED;
	else if (state && (prev_tags & TAG_TRACED))
		record.syscall_nr = (__s16)read_blocked_call(prev, &record.head.flags);
	if (prev_tags & TAG_OWN)
		record.head.flags |= SWITCH_FROM_OWN;
	if (!next->pid)
		record.head.flags |= SWITCH_TO_IDLE;
	record.head.small = (state | prev->exit_state) & STATE_BITS;
	record.head.tid = prev_matters ? prev->pid : 0;
	record.next_tid = next_tags & TAG_TRACED ? next->pid : 0;
	record.prev_prio = prev->prio + 1;
	record.next_prio = next->prio + 1;
	if (settings.long_block_ns) {
		if (record.next_tid)
			send_stack_of_long_block(next);
		if (!preempted && state && (prev_tags & (TAG_TRACED | TAG_EXITED)) == TAG_TRACED)
			keep_stack_of_block(ctx, prev);
	}
	record.head.ts = bpf_ktime_get_boot_ns();
	if (unlikely(!slots_send(&record.head, sizeof(record), WRITER_SWITCH)) &&
	    !ring_send(&record.head, sizeof(record), RECORD_LOSS_SCHED)) {
		note_missed(record.head.tid);
		note_missed(record.next_tid);
	}
	return 0;
}

static __always_inline __u8 interrupt_flags(void)
{
	struct cpu_state *cpu_state = this_cpu_state();
	__u32 count = cpu_state ? preempt_count(cpu_state, settings.preempt_count_from_rq) : 0;

	if (count & IN_HARDIRQ_MASK)
		return WAKING_HARDIRQ;
	return count & IN_SOFTIRQ_MASK ? WAKING_SOFTIRQ : 0;
}

/* An untraced waker is named, unless it is only the task that was interrupted. */
static __always_inline __u32 waker_tid(bool in_interrupt)
{
	__u32 tid = current_tid();
	__u32 tags = tid ? track_current(tid) : 0;

	if (tags & TAG_TRACED)
		return tid;
	if (!tags || in_interrupt)
		return 0;
	introduce_current(tags);
	return tid;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct record_waking record = { .head.type = RECORD_WAKING };

	if (!(track(task) & TAG_TRACED))
		return 0;
	/*
	 * Some kernels hide a few switch-ins, so a stack does not wait for one. A task that is
	 * still on its CPU may be writing its stack.
	 */
	if (settings.long_block_ns && !task_is_on_cpu(task))
		send_stack_of_long_block(task);
	record.head.flags = interrupt_flags();
	record.head.tid = waker_tid(record.head.flags);
	record.head.small = task_cpu(task);
	record.woken_tid = task->pid;
	record.prio = task->prio;
	record.head.ts = bpf_ktime_get_boot_ns();
	if (unlikely(!slots_send(&record.head, sizeof(record), WRITER_WAKING)) &&
	    !ring_send(&record.head, sizeof(record), RECORD_LOSS_SCHED))
		note_missed(record.woken_tid);
	return 0;
}
