#include "formats/perfetto/kernel_events.h"

#define IDLE_PRIO 120

Pf__KernelEvent *kernel_events__create(struct arena *arena, uint64_t ts, size_t body_size)
{
	Pf__KernelEvent *message = arena__alloc(arena, sizeof(*message) + body_size);

	if (message) {
		pf__kernel_event__init(message);
		PB_SET(*message, timestamp, ts);
		/* Perfetto drops an event that has no tid, in silence. */
		PB_SET(*message, tid, 0);
	}
	return message;
}

Pf__KernelEvent *kernel_events__primer(struct arena *arena, uint64_t ts)
{
	Pf__KernelEvent *message = KERNEL_EVENT(arena, ts, sched_switch, SCHED_SWITCH, SWITCH);

	if (!message)
		return NULL;
	message->sched_switch->prev_name = message->sched_switch->next_name = "swapper";
	PB_SET(*message->sched_switch, prev_tid, 0);
	PB_SET(*message->sched_switch, next_tid, 0);
	PB_SET(*message->sched_switch, next_prio, IDLE_PRIO);
	return message;
}

int kernel_events__append_reasons(struct buffer *out)
{
	Pf__InternedString reasons[WAIT_KINDS], *list[WAIT_KINDS];
	Pf__InternedData data = PF__INTERNED_DATA__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	for (unsigned int wait = 0; wait < WAIT_KINDS; wait++) {
		pf__interned_string__init(&reasons[wait]);
		PB_SET(reasons[wait], iid, wait + 1);
		reasons[wait].text = (char *)wait_names[wait];
		list[wait] = &reasons[wait];
	}
	data.n_kernel_symbols = WAIT_KINDS;
	data.kernel_symbols = list;
	PB_SET(packet, sequence_id, SEQUENCE_BUNDLES);
	PB_SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	packet.interned_data = &data;
	return schema__append_packet(out, &packet);
}

Pf__KernelEvent *kernel_events__blocked_reason(struct arena *arena, const struct event *event)
{
	Pf__KernelEvent *message =
		KERNEL_EVENT(arena, event->ts + 1, blocked_reason, BLOCKED_REASON, BLOCKED_REASON);

	if (!message)
		return NULL;
	PB_SET(*message->blocked_reason, tid, (int32_t)event->tid);
	PB_SET(*message->blocked_reason, caller_iid, event->switched.prev.wait + 1U);
	PB_SET(*message->blocked_reason, io_wait, event->switched.prev.io_wait);
	return message;
}

Pf__KernelEvent *kernel_events__waking(struct arena *arena, const struct event *event,
				       const char *name, int32_t resource)
{
	Pf__KernelEvent *message =
		KERNEL_EVENT(arena, event->ts, sched_waking, SCHED_WAKING, WAKING);

	if (!message)
		return NULL;
	message->tid = event->waking.waker_tid;
	message->sched_waking->name = arena__strdup(arena, name);
	PB_SET(*message->sched_waking, tid, (int32_t)event->tid);
	PB_SET(*message->sched_waking, prio, event->waking.prio);
	PB_SET(*message->sched_waking, target_cpu, event->waking.target_cpu);
	if (resource)
		PB_SET(*message->sched_waking, resource, (uint32_t)resource);
	if (event->waking.cause)
		PB_SET(*message->sched_waking, cause, event->waking.cause);
	return message->sched_waking->name ? message : NULL;
}

Pf__KernelEvent *kernel_events__fork(struct arena *arena, const struct event *event,
				     const char *name)
{
	Pf__KernelEvent *message = KERNEL_EVENT(arena, event->ts, new_task, NEW_TASK, NEW_TASK);

	if (!message)
		return NULL;
	message->tid = event->fork.creator_tid;
	message->new_task->name = arena__strdup(arena, name);
	PB_SET(*message->new_task, tid, (int32_t)event->tid);
	PB_SET(*message->new_task, clone_flags, event->fork.is_thread ? PERFETTO_CLONE_THREAD : 0);
	return message->new_task->name ? message : NULL;
}

Pf__KernelEvent *kernel_events__thread_end(struct arena *arena, const struct event *event,
					   const char *name)
{
	Pf__KernelEvent *message = KERNEL_EVENT(arena, event->ts, task_free, TASK_FREE, TASK_FREE);

	if (!message)
		return NULL;
	message->task_free->name = arena__strdup(arena, name);
	PB_SET(*message->task_free, tid, (int32_t)event->tid);
	return message->task_free->name ? message : NULL;
}

bool kernel_events__decode(const Pf__KernelEvent *message, struct event *event)
{
	switch (message->what_case) {
	case PF__KERNEL_EVENT__WHAT_SCHED_WAKING:
		event->kind = EVENT_WAKING;
		event->tid = (uint32_t)message->sched_waking->tid;
		event->waking.waker_tid = message->tid;
		event->waking.prio = (int16_t)message->sched_waking->prio;
		event->waking.target_cpu = (uint16_t)message->sched_waking->target_cpu;
		event->waking.cause = schema__cause(message->sched_waking->cause);
		return true;
	case PF__KERNEL_EVENT__WHAT_NEW_TASK:
		event->kind = EVENT_FORK;
		event->tid = (uint32_t)message->new_task->tid;
		event->fork.creator_tid = message->tid;
		event->fork.is_thread = message->new_task->clone_flags & PERFETTO_CLONE_THREAD;
		return true;
	case PF__KERNEL_EVENT__WHAT_TASK_FREE:
		event->kind = EVENT_THREAD_END;
		event->tid = (uint32_t)message->task_free->tid;
		return true;
	default:
		return false;
	}
}
