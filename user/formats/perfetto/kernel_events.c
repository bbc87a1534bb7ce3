#include "formats/perfetto/kernel_events.h"

#define IDLE_PRIO 120

struct message {
	Pf__KernelEvent event;
	union {
		Pf__Switch sched_switch;
		Pf__CpuFrequency cpu_frequency;
		Pf__BlockedReason blocked_reason;
		Pf__Waking sched_waking;
		Pf__Softirq softirq_entry, softirq_exit;
		Pf__IrqEntry irq_entry;
		Pf__IrqExit irq_exit;
		Pf__NewTask new_task;
		Pf__TaskFree task_free;
	};
};

/* Makes `member` the body of the message. */
#define CHOOSE(message, member, CASE, TYPE)                                     \
	((message)->member = (__typeof__((message)->member))PF__##TYPE##__INIT, \
	 (message)->event.what_case = PF__KERNEL_EVENT__WHAT_##CASE,            \
	 (message)->event.member = &(message)->member)

static struct message *new_message(struct arena *arena, uint64_t ts)
{
	struct message *message = arena__alloc(arena, sizeof(*message));

	if (message) {
		pf__kernel_event__init(&message->event);
		PB_SET(message->event, timestamp, ts);
		/* Perfetto drops an event that has no tid, in silence. */
		PB_SET(message->event, tid, 0);
	}
	return message;
}

Pf__KernelEvent *kernel_events__primer(struct arena *arena, uint64_t ts)
{
	struct message *message = new_message(arena, ts);

	if (!message)
		return NULL;
	CHOOSE(message, sched_switch, SCHED_SWITCH, SWITCH);
	message->sched_switch.prev_name = message->sched_switch.next_name = "swapper";
	PB_SET(message->sched_switch, prev_tid, 0);
	PB_SET(message->sched_switch, next_tid, 0);
	PB_SET(message->sched_switch, next_prio, IDLE_PRIO);
	return &message->event;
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

static void encode_irq(struct message *message, const struct event *event)
{
	bool begins = event->kind == EVENT_IRQ_BEGIN;

	if (event->irq.soft && begins) {
		CHOOSE(message, softirq_entry, SOFTIRQ_ENTRY, SOFTIRQ);
		PB_SET(message->softirq_entry, vector, event->irq.number);
	} else if (event->irq.soft) {
		CHOOSE(message, softirq_exit, SOFTIRQ_EXIT, SOFTIRQ);
		PB_SET(message->softirq_exit, vector, event->irq.number);
	} else if (begins) {
		CHOOSE(message, irq_entry, IRQ_ENTRY, IRQ_ENTRY);
		PB_SET(message->irq_entry, irq, (int32_t)event->irq.number);
		message->irq_entry.name = (char *)event->irq.name->text;
	} else {
		CHOOSE(message, irq_exit, IRQ_EXIT, IRQ_EXIT);
		PB_SET(message->irq_exit, irq, (int32_t)event->irq.number);
		PB_SET(message->irq_exit, handled, event->irq.handled);
	}
}

Pf__KernelEvent *kernel_events__encode(struct arena *arena, const struct event *event,
				       const char *thread_name)
{
	struct message *message = new_message(arena, event->ts);
	int32_t tid = (int32_t)event->tid;

	if (!message)
		return NULL;
	switch (event->kind) {
	case EVENT_SWITCH:
		message->event.timestamp++;
		CHOOSE(message, blocked_reason, BLOCKED_REASON, BLOCKED_REASON);
		PB_SET(message->blocked_reason, tid, tid);
		PB_SET(message->blocked_reason, caller_iid, event->switched.prev.wait + 1U);
		PB_SET(message->blocked_reason, io_wait, event->switched.prev.io_wait);
		break;
	case EVENT_WAKING:
		message->event.tid = event->waking.waker_tid;
		CHOOSE(message, sched_waking, SCHED_WAKING, WAKING);
		message->sched_waking.name = (char *)thread_name;
		PB_SET(message->sched_waking, tid, tid);
		PB_SET(message->sched_waking, prio, event->waking.prio);
		PB_SET(message->sched_waking, target_cpu, event->waking.target_cpu);
		break;
	case EVENT_FORK:
		message->event.tid = event->fork.creator_tid;
		CHOOSE(message, new_task, NEW_TASK, NEW_TASK);
		message->new_task.name = (char *)thread_name;
		PB_SET(message->new_task, tid, tid);
		PB_SET(message->new_task, clone_flags,
		       event->fork.is_thread ? PERFETTO_CLONE_THREAD : 0);
		break;
	case EVENT_THREAD_END:
		CHOOSE(message, task_free, TASK_FREE, TASK_FREE);
		message->task_free.name = (char *)thread_name;
		PB_SET(message->task_free, tid, tid);
		break;
	case EVENT_CPU_FREQUENCY:
		CHOOSE(message, cpu_frequency, CPU_FREQUENCY, CPU_FREQUENCY);
		PB_SET(message->cpu_frequency, khz, event->khz);
		PB_SET(message->cpu_frequency, cpu, event->cpu);
		break;
	default:
		encode_irq(message, event);
	}
	return &message->event;
}

static bool decode_irq(const Pf__KernelEvent *message, struct names *names, struct event *event)
{
	switch (message->what_case) {
	case PF__KERNEL_EVENT__WHAT_SOFTIRQ_ENTRY:
	case PF__KERNEL_EVENT__WHAT_SOFTIRQ_EXIT:
		event->kind = message->what_case == PF__KERNEL_EVENT__WHAT_SOFTIRQ_ENTRY
				      ? EVENT_IRQ_BEGIN
				      : EVENT_IRQ_END;
		event->irq.soft = true;
		event->irq.number = message->softirq_entry->vector;
		return true;
	case PF__KERNEL_EVENT__WHAT_IRQ_ENTRY:
		event->kind = EVENT_IRQ_BEGIN;
		event->irq.number = (uint32_t)message->irq_entry->irq;
		event->irq.name = names__intern_bytes(names, message->irq_entry->name);
		return true;
	case PF__KERNEL_EVENT__WHAT_IRQ_EXIT:
		event->kind = EVENT_IRQ_END;
		event->irq.number = (uint32_t)message->irq_exit->irq;
		event->irq.handled = message->irq_exit->handled;
		return true;
	default:
		return false;
	}
}

bool kernel_events__decode(const Pf__KernelEvent *message, uint16_t cpu, struct names *names,
			   struct event *event)
{
	event->ts = message->timestamp;
	event->cpu = cpu;
	switch (message->what_case) {
	case PF__KERNEL_EVENT__WHAT_SCHED_WAKING:
		event->kind = EVENT_WAKING;
		event->tid = (uint32_t)message->sched_waking->tid;
		event->waking.waker_tid = message->tid;
		event->waking.prio = (int16_t)message->sched_waking->prio;
		event->waking.target_cpu = (uint16_t)message->sched_waking->target_cpu;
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
	case PF__KERNEL_EVENT__WHAT_CPU_FREQUENCY:
		event->kind = EVENT_CPU_FREQUENCY;
		event->khz = message->cpu_frequency->khz;
		return true;
	default:
		return decode_irq(message, names, event);
	}
}
