#include "live/stitch/switches.h"

#include "base/util.h"
#include "live/stitch/calls.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/table.h"
#include "live/stitch/waits.h"

enum kernel_state {
	KERNEL_INTERRUPTIBLE = 0x1,
	KERNEL_UNINTERRUPTIBLE = 0x2,
	KERNEL_STOPPED = 0x4,
	KERNEL_TRACED = 0x8,
	KERNEL_EXIT_ZOMBIE = 0x20,
	KERNEL_PARKED = 0x40,
	KERNEL_DEAD = 0x80,
	KERNEL_NOLOAD = 0x400,
	KERNEL_RTLOCK_WAIT = 0x1000,
	KERNEL_FROZEN = 0x8000,
};

static inline enum thread_state state_of(uint32_t raw)
{
	if (raw == KERNEL_INTERRUPTIBLE)
		return STATE_SLEEPING;
	if (raw & KERNEL_DEAD)
		return raw & KERNEL_EXIT_ZOMBIE ? STATE_ZOMBIE : STATE_DEAD;
	if (raw & KERNEL_PARKED)
		return STATE_PARKED;
	if (raw & KERNEL_TRACED)
		return STATE_TRACED;
	if (raw & KERNEL_STOPPED)
		return STATE_STOPPED;
	if (raw & KERNEL_NOLOAD)
		return STATE_IDLE;
	if (raw & (KERNEL_UNINTERRUPTIBLE | KERNEL_RTLOCK_WAIT | KERNEL_FROZEN))
		return STATE_UNINTERRUPTIBLE;
	return raw & KERNEL_INTERRUPTIBLE ? STATE_SLEEPING : STATE_RUNNABLE;
}

static inline const struct syscall_info *blocking_call(uint8_t flags, int32_t nr)
{
	if (nr >= NO_SYSCALL)
		return syscalls__by_number(flags & CALL_COMPAT, nr);
	if (nr == RESUMED_POLL)
		return syscalls__by_name("poll");
	return syscalls__by_name(nr == RESUMED_FUTEX ? "futex" : "nanosleep");
}

static inline struct blocking blocking_of(uint32_t raw_state, uint8_t flags,
					  const struct syscall_info *call)
{
	struct blocking blocking = { .state = state_of(raw_state) };

	if (blocking.state == STATE_SLEEPING || blocking.state == STATE_UNINTERRUPTIBLE) {
		blocking.io_wait = flags & CALL_IO_WAIT;
		blocking.wait =
			syscalls__wait_kind(call, blocking.io_wait, flags & CALL_POLLS_NOTHING);
	}
	return blocking;
}

/* A kernel thread that has no work is not waiting for anything. */
static void note_block(struct stitcher *stitcher, struct thread *thread, struct blocking blocking,
		       bool seen_to_begin)
{
	if (!stitcher->config.long_block_ns || blocking.state < STATE_SLEEPING ||
	    blocking.state > STATE_TRACED)
		return;
	if (thread->stackless_ns)
		samples__stop_waiting(stitcher, thread);
	thread->blocked_since = MAX(stitcher->record_ts, stitcher->now);
	thread->block_was_seen_to_begin = seen_to_begin && !thread->exiting;
	thread->woken_at = 0;
}

void switches__switch(struct stitcher *stitcher, uint32_t cpu, const struct record_switch *record)
{
	uint8_t flags = record->head.flags;
	struct cpu *this_cpu = &stitcher->cpus[cpu];
	struct thread *prev = find_maker(stitcher, cpu, record->head.tid);
	struct thread *next = traced_thread(stitcher, record->next_tid);
	const struct syscall_info *call = blocking_call(flags, record->syscall_nr);
	struct blocking blocking = { .state = STATE_PREEMPTED };
	bool whole_node = stitcher->config.whole_node, dies;

	if (!(flags & SWITCH_PREEMPTED))
		blocking = blocking_of(record->head.small, flags, call);
	dies = blocking.state == STATE_DEAD || blocking.state == STATE_ZOMBIE;
	if (prev && prev->info.traced) {
		prev->prio = (int16_t)(record->prev_prio - 1);
		cpus__see_running(stitcher, cpu, prev);
		blocking = waits__begin(stitcher, prev, blocking, call, record->wait_key);
		if (!(flags & SWITCH_FROM_OWN))
			note_block(stitcher, prev, blocking, true);
		if (prev->call_may_be_unseen && !(flags & SWITCH_FROM_OWN) &&
		    !stitcher->config.open_call_ns)
			calls__discover(stitcher, prev, flags, record->syscall_nr, NULL, NULL, 0);
	} else if (!dies) {
		blocking = (struct blocking){ .state = STATE_UNKNOWN };
		if (next && !this_cpu->current && !(flags & SWITCH_FROM_IDLE))
			blocking.resource = waits__untraced_work(stitcher);
	}
	if (next) {
		next->prio = (int16_t)(record->next_prio - 1);
		cpus__evict(stitcher, next, STATE_UNKNOWN);
	}
	if (this_cpu->current || next || whole_node)
		cpus__emit_switch(stitcher, cpu, blocking, next,
				  whole_node && (flags & SWITCH_TO_IDLE) ? VACANT_IDLE
									 : VACANT_UNTRACED);
	if (whole_node || next || (prev && prev->info.traced))
		stitcher->totals.switches++;
	this_cpu->current_known = true;
	this_cpu->switched_ts = stitcher->record_ts;
	if (prev && dies)
		table__end_thread(stitcher, prev);
}

void switches__waking(struct stitcher *stitcher, uint32_t cpu, const struct record_waking *record)
{
	struct thread *woken = traced_thread(stitcher, record->woken_tid);
	struct thread *waker = find_maker(stitcher, cpu, record->head.tid);
	struct cpu *this_cpu = &stitcher->cpus[cpu];
	struct event event = {
		.kind = EVENT_WAKING,
		.cpu = (uint16_t)cpu,
		.waking = { .prio = (int16_t)record->prio, .target_cpu = record->head.small },
	};

	if (!woken)
		return;
	if (waker && waker->info.traced && !this_cpu->current_known)
		cpus__place(stitcher, cpu, waker);
	waits__end(stitcher, woken, record, &event);
	if (record->head.flags & (WAKING_HARDIRQ | WAKING_SOFTIRQ)) {
		event.waking.context =
			record->head.flags & WAKING_HARDIRQ ? WAKE_BY_HARDIRQ : WAKE_BY_SOFTIRQ;
		waker = this_cpu->current;
	}
	woken->state_known = true;
	woken->woken_at = stitcher->record_ts;
	event.tid = woken->tid;
	event.waking.waker_tid = waker ? waker->tid : 0;
	emit(stitcher, &event);
}

/* Its call says a little of what it waits for, and the list of waits may say more. */
static void emit_found(struct stitcher *stitcher, struct thread *thread, struct blocking blocking,
		       const struct syscall_info *call)
{
	emit(stitcher,
	     &(struct event){ .kind = EVENT_THREAD_STATE, .tid = thread->tid, .state = blocking });
	note_block(stitcher, thread, blocking, false);
	blocking = waits__begin(stitcher, thread, blocking, call, KEY_NONE);
	thread->found_in = blocking.resource;
	if (blocking.resource)
		emit(stitcher, &(struct event){ .kind = EVENT_WAIT,
						.tid = thread->tid,
						.wait.resource = blocking.resource });
}

void switches__listed(struct stitcher *stitcher, struct thread *thread,
		      const struct record_task *record)
{
	const struct syscall_info *call = blocking_call(record->head.flags, record->call.nr);

	/* The thread's own records are newer than the census. */
	if (thread->state_known || !stitcher->config.sched)
		return;
	thread->prio = (int16_t)record->prio;
	if (!(record->head.flags & TASK_IS_ON_CPU)) {
		thread->state_known = true;
		emit_found(stitcher, thread, blocking_of(record->state, record->head.flags, call),
			   call);
	} else if (record->cpu < stitcher->config.cpu_count) {
		const struct cpu *this_cpu = &stitcher->cpus[record->cpu];

		if (!this_cpu->current && !this_cpu->in_gap)
			cpus__place(stitcher, record->cpu, thread);
	}
}
