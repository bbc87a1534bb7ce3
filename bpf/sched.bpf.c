/* Switches and wake-ups. */
#include "activity.h"
#include "block_stacks.h"
#include "slots.h"
#include "waits.h"
#include "wake_context.h"

#include <bpf/bpf_tracing.h>

#define STATE_BITS 0xffff
#define PREV_STATE_ARG 3
#define SIGKILL_BIT 0x100

static __always_inline void read_reason(struct task_struct *prev, __u32 state,
					struct record_switch *record)
{
	struct blocked_call call;
	struct pt_regs *regs;

	if (!state) {
		if (unlikely(task_is_throttled(prev)))
			record->wait_key = key_of_quota(bpf_get_current_task(), DESCRIBER_SWITCH);
		return;
	}
	regs = quick_user_regs(prev);
	record->syscall_nr = (__s16)read_blocked_call(prev, regs, &record->head.flags);
	call = blocked_call_of(regs, record->syscall_nr, record->head.flags);
	if (likely(state & TASK_ASLEEP))
		record->wait_key = read_wait(prev, bpf_get_current_task(), DESCRIBER_SWITCH, &call,
					     record->head.flags);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	struct record_switch record = { .head.type = RECORD_SWITCH, .syscall_nr = NO_SYSCALL };
	__u32 prev_tags = track(prev);
	__u32 next_tags = track(next);
	/* The collector needs the last switch of any task that it knows, to forget the task. */
	bool prev_matters =
		(prev_tags & TAG_TRACED) || ((prev_tags & TAG_DESCRIBED) && prev->exit_state);
	bool prev_blocks;
	__u32 state;

	note_activity(prev, next);
	/* A dead task may have lost its tags with its tid, and still has to leave the CPU. */
	if (!prev_matters && !(next_tags & TAG_TRACED) && !(prev->exit_state && !prev_tags) &&
	    !(settings.target == TARGET_NODE && recording))
		return 0;
	/* The argument came in 5.18 (9c2136be0878). A waker can change the field under us. */
	state = settings.switch_has_state ? (__u32)ctx[PREV_STATE_ARG] : task_state(prev);
	if (preempted)
		record.head.flags |= SWITCH_PREEMPTED;
	if (prev_tags & TAG_TRACED)
		read_reason(prev, preempted ? 0 : state, &record);
	else if (!prev->pid)
		record.head.flags |= SWITCH_FROM_IDLE;
	record.wait_key = tell(record.wait_key, DESCRIBER_SWITCH);
	if (prev_tags & TAG_OWN)
		record.head.flags |= SWITCH_FROM_OWN;
	if (!next->pid)
		record.head.flags |= SWITCH_TO_IDLE;
	record.head.small = (state | prev->exit_state) & STATE_BITS;
	record.head.tid = prev_matters ? prev->pid : 0;
	record.next_tid = next_tags & TAG_TRACED ? next->pid : 0;
	record.prev_prio = prev->prio + 1;
	record.next_prio = next->prio + 1;
	prev_blocks = settings.long_block_ns && !preempted && state &&
		      (prev_tags & (TAG_TRACED | TAG_EXITED | TAG_OWN)) == TAG_TRACED;
	if (settings.long_block_ns && !settings.hooks_resumption)
		keep_stacks_at_switch(ctx, prev, prev_blocks, next, record.next_tid);
	record.head.ts = bpf_ktime_get_boot_ns();
	if (prev_blocks)
		note_block(record.head.tid, record.head.ts);
	if (!send_hot(&record.head, sizeof(record), WRITER_SWITCH, RECORD_LOSS_SCHED)) {
		note_missed(record.head.tid);
		note_missed(record.next_tid);
	}
	return 0;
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

static __always_inline __u64 key_at_waking(struct task_struct *task)
{
	struct pt_regs *regs = quick_user_regs(task);
	bool compat = task_call_is_compat(task);
	__s32 nr = syscall_nr(regs, USER_REGS_ARE_TYPED);
	__u64 first = syscall_arg(regs, USER_REGS_ARE_TYPED, compat, 1);
	__u32 wait;

	if (unlikely(task_is_throttled(task)))
		return key_of_quota(task_address(task), DESCRIBER_WAKING);
	if (unlikely(rule_flags_for(compat, nr) & RULE_RESUMES))
		nr = read_resumed_call(task, first);
	wait = call_wait_of(nr, compat ? CALL_COMPAT : 0);
	if (wait < WAITS_IN_EPOLL || wait > WAITS_IN_SELECT ||
	    (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)))
		return KEY_NONE;
	if (wait == WAITS_IN_EPOLL)
		return key_of_ready_in_epoll(task_address(task), first);
	return key_of_ready_in_poll(task_address(task));
}

static __always_inline bool is_woken_by_target(const struct record_waking *record)
{
	return settings.takes_waker_stacks && !(record->head.flags & ~WAKING_TO_DIE) &&
	       record->head.tid &&
	       (read_tags(record->head.tid) & (TAG_TRACED | TAG_OWN)) == TAG_TRACED;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct record_waking record = { .head.type = RECORD_WAKING };
	__u32 tags = track(task);

	if (!(tags & TAG_TRACED))
		return 0;
	record.wait_key = tell(key_at_waking(task), DESCRIBER_WAKING);
	record.head.flags = waking_flags();
	record.head.tid = waker_tid(record.head.flags);
	if (unlikely(task->pending.signal.sig[0] & SIGKILL_BIT))
		record.head.flags |= WAKING_TO_DIE;
	record.head.small = task_cpu(task);
	record.woken_tid = task->pid;
	record.prio = task->prio;
	record.head.ts = bpf_ktime_get_boot_ns();
	if (!send_hot(&record.head, sizeof(record), WRITER_WAKING, RECORD_LOSS_SCHED))
		note_missed(record.woken_tid);
	if (!settings.long_block_ns || (tags & TAG_OWN) || !note_waking(task, record.head.ts))
		return 0;
	/* Some kernels hide a few switch-ins, so a kept stack does not wait for one. */
	if (!settings.hooks_resumption)
		send_kept_stack(task, true);
	if (is_woken_by_target(&record))
		take_and_send_stack(ctx, STACK_SLOT_SCHEDULER, STACK_OF_WAKER, record.woken_tid);
	return 0;
}
