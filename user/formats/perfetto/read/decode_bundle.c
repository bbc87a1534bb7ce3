#include "formats/perfetto/read/decode_bundle.h"

#include <errno.h>

#include "formats/perfetto/kernel_events.h"
#include "formats/perfetto/read/decode_sources.h"

static bool columns_agree(const Pf__CompactSched *sched)
{
	size_t switches = sched->n_switch_timestamp, wakings = sched->n_waking_timestamp;

	return sched->n_switch_prev_state == switches && sched->n_switch_next_tid == switches &&
	       sched->n_switch_next_prio == switches && sched->n_switch_detail == switches &&
	       sched->n_waking_tid == wakings && sched->n_waking_target_cpu == wakings &&
	       sched->n_waking_prio == wakings && sched->n_waking_flags == wakings;
}

/* These columns may be left out. */
#define OPTIONAL(sched, column, i) ((i) < (sched)->n_##column ? (sched)->column[i] : 0)

static void fill_switch(const struct decoder *decoder, struct event *event,
			const Pf__CompactSched *sched, size_t i, uint32_t *running_tid)
{
	event->tid = *running_tid;
	event->switched.next_tid = *running_tid = (uint32_t)sched->switch_next_tid[i];
	event->switched.next_prio = (int16_t)sched->switch_next_prio[i];
	event->switched.vacancy = schema__vacancy(sched->switch_detail[i]);
	event->switched.prev =
		schema__blocking(sched->switch_prev_state[i], sched->switch_detail[i]);
	event->switched.prev.holder_tid = OPTIONAL(sched, switch_holder_tid, i);
	event->switched.prev.resource =
		decoder__resource(decoder, OPTIONAL(sched, switch_resource, i));
}

static void fill_waking(const struct decoder *decoder, struct event *event,
			const Pf__CompactSched *sched, size_t i, uint32_t running_tid)
{
	event->tid = (uint32_t)sched->waking_tid[i];
	event->waking.waker_tid = running_tid;
	event->waking.prio = (int16_t)sched->waking_prio[i];
	event->waking.target_cpu = (uint16_t)sched->waking_target_cpu[i];
	event->waking.cause = schema__cause(OPTIONAL(sched, waking_cause, i));
	event->waking.resource = decoder__resource(decoder, OPTIONAL(sched, waking_resource, i));
	if (sched->waking_flags[i] & PERFETTO_HARDIRQ_FLAG)
		event->waking.context = WAKE_BY_HARDIRQ;
	else if (sched->waking_flags[i] & PERFETTO_SOFTIRQ_FLAG)
		event->waking.context = WAKE_BY_SOFTIRQ;
}

/* The two lists are walked together, because a waking's waker is whoever was switched to last. */
static int decode_compact(struct decoder *decoder, const Pf__Bundle *bundle)
{
	const Pf__CompactSched *sched = bundle->compact_sched;
	uint32_t running_tid = bundle->running_tid;
	uint64_t switch_ts = 0, waking_ts = 0;
	size_t switches = 0, wakings = 0;

	if (!columns_agree(sched))
		return -EBADMSG;
	while (switches < sched->n_switch_timestamp || wakings < sched->n_waking_timestamp) {
		bool is_switch = wakings == sched->n_waking_timestamp ||
				 (switches < sched->n_switch_timestamp &&
				  switch_ts + sched->switch_timestamp[switches] <=
					  waking_ts + sched->waking_timestamp[wakings]);
		struct event *event =
			decoder__add(decoder, is_switch ? EVENT_SWITCH : EVENT_WAKING, 0);

		if (!event)
			return -ENOMEM;
		event->cpu = (uint16_t)bundle->cpu;
		if (is_switch) {
			event->ts = switch_ts += sched->switch_timestamp[switches];
			fill_switch(decoder, event, sched, switches++, &running_tid);
		} else {
			event->ts = waking_ts += sched->waking_timestamp[wakings];
			fill_waking(decoder, event, sched, wakings++, running_tid);
		}
	}
	return 0;
}

static int decode_full(struct decoder *decoder, const Pf__KernelEvent *message, uint16_t cpu)
{
	struct event event;

	memset(&event, 0, sizeof(event));
	event.ts = message->timestamp;
	event.cpu = cpu;
	if (!kernel_events__decode(message, &event))
		return decode_native_source(decoder, message, cpu);
	if (event.kind == EVENT_WAKING)
		event.waking.resource = decoder__resource(decoder, message->sched_waking->resource);
	return vector__append(&decoder->out->events, event);
}

int decode_bundle(struct decoder *decoder, const Pf__Bundle *bundle)
{
	int error = bundle->cpu < MAX_CPUS ? 0 : -EBADMSG;

	for (size_t i = 0; i < bundle->n_events && !error; i++)
		error = decode_full(decoder, bundle->events[i], (uint16_t)bundle->cpu);
	return error || !bundle->compact_sched ? error : decode_compact(decoder, bundle);
}
