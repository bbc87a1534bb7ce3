#include "formats/perfetto/read/decoder.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/perfetto/read/decode_app.h"
#include "formats/perfetto/read/decode_bundle.h"
#include "formats/perfetto/read/decode_samples.h"
#include "formats/perfetto/read/decode_slices.h"
#include "formats/perfetto/read/decode_sources.h"
#include "formats/perfetto/read/decode_tasks.h"
#include "formats/perfetto/read/decode_waits.h"
#include "formats/perfetto/unpack.h"

static int decode_counter(struct decoder *decoder, const Pf__Packet *packet)
{
	struct event *event = decoder__add(decoder, EVENT_COUNTER, packet->timestamp);

	if (!event)
		return -ENOMEM;
	event->tid = packet->marked_by;
	event->counter.name = names__intern_bytes(decoder->names, packet->counter_name);
	event->counter.value = packet->track_event->counter_value;
	return 0;
}

static int decode_metrics(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__Metrics *exact = packet->metrics;
	struct metrics metrics = { .begin_ns = packet->timestamp - exact->interval_ns,
				   .end_ns = packet->timestamp,
				   .group = (uint8_t)exact->group,
				   .at_boundary = exact->at_boundary };
	struct event *event;

	if (exact->group >= METRIC_GROUPS || exact->interval_ns > packet->timestamp)
		return -EBADMSG;
	text__clean_into(metrics.device, sizeof(metrics.device),
			 exact->device ? exact->device : "");
	for (size_t i = 0; i < MIN(exact->n_values, METRIC_VALUES); i++)
		metrics.values[i] = exact->values[i];
	event = decoder__add(decoder, EVENT_METRICS, packet->timestamp + exact->delay_ns);
	if (event)
		event->metrics = arena__copy(&decoder->out->storage, &metrics, sizeof(metrics));
	return event && event->metrics ? 0 : -ENOMEM;
}

static int decode_clocks(struct decoder *decoder, const Pf__ClockSnapshot *snapshot, uint64_t ts)
{
	struct event *event = decoder__add(decoder, EVENT_CLOCKS, ts);

	if (!event)
		return -ENOMEM;
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Pf__Clock *clock = snapshot->clocks[i];

		if (clock->id == PERFETTO_BOOTTIME)
			event->clocks.boot_ns = clock->timestamp;
		else if (clock->id == PERFETTO_MONOTONIC)
			event->clocks.monotonic_ns = clock->timestamp;
		else if (clock->id == PERFETTO_REALTIME)
			event->clocks.realtime_ns = clock->timestamp;
	}
	return 0;
}

static int decode_gap(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__Gap *gap = packet->gap;
	struct event *event = decoder__add(decoder, gap->n_lost ? EVENT_GAP_END : EVENT_GAP_BEGIN,
					   packet->timestamp);
	uint64_t lost[LOSS_KINDS] = { 0 };

	if (!event)
		return -ENOMEM;
	if (gap->cpu >= MAX_CPUS)
		return -EBADMSG;
	event->cpu = (uint16_t)gap->cpu;
	if (!gap->n_lost)
		return 0;
	memcpy(lost, gap->lost, MIN(gap->n_lost, LOSS_KINDS) * sizeof(lost[0]));
	event->lost = arena__copy(&decoder->out->storage, lost, sizeof(lost));
	return event->lost ? 0 : -ENOMEM;
}

static int decode_omission(struct decoder *decoder, const Pf__Packet *packet)
{
	struct event *event;

	if (packet->omission->kind >= OMISSION_KINDS)
		return -EBADMSG;
	event = decoder__add(decoder, EVENT_OMISSION, packet->timestamp);
	if (!event)
		return -ENOMEM;
	event->omission.kind = (uint8_t)packet->omission->kind;
	event->omission.count = packet->omission->count;
	return 0;
}

static int decode_packet(struct decoder *decoder, struct bytes body)
{
	const Pf__Packet *packet = unpack__packet(&decoder->packet_arena, body.data, body.size);

	if (!packet)
		return -EBADMSG;
	if (packet->sequence_id >= SEQUENCE_FIRST_APP)
		return decode_app_packet(decoder, body);
	if (packet->sequence_id == SEQUENCE_SLICES)
		return decode_slice_state(decoder, packet);
	if (packet->sequence_id - SEQUENCE_FIRST_STACKS < SAMPLE_KINDS)
		return decode_sample_packet(decoder, packet);
	if (packet->counter_name && packet->track_event)
		return decode_counter(decoder, packet);
	if (packet->source_track && packet->track_event)
		return decode_source_packet(decoder, packet);
	if (packet->metrics)
		return decode_metrics(decoder, packet);
	if (packet->ftrace_events)
		return decode_bundle(decoder, packet->ftrace_events);
	if (packet->process_tree)
		return decode_process_tree(decoder, packet);
	if (packet->resource)
		return decode_resource(decoder, packet->resource);
	if (packet->found_wait)
		return decode_found_wait(decoder, packet);
	if (packet->task_state)
		return decode_task_state(decoder, packet);
	if (packet->clock_snapshot || packet->host_clocks)
		return decode_clocks(
			decoder, packet->host_clocks ? packet->host_clocks : packet->clock_snapshot,
			packet->timestamp);
	if (packet->app_track && packet->track_descriptor)
		return decode_app_track(decoder, packet);
	if (packet->gap)
		return decode_gap(decoder, packet);
	if (packet->omission)
		return decode_omission(decoder, packet);
	if (packet->recording_ends)
		return decoder__add(decoder, EVENT_END, packet->timestamp) ? 0 : -ENOMEM;
	return 0;
}

int decoder__decode(struct decoder *decoder, struct bytes chunk)
{
	const uint8_t *packets = chunk.data, *end = packets + chunk.size;
	int error = 0;

	decoder->delta_clock = 0;
	decoder->resources.count = 0;
	idmap__clear(&decoder->interned, NULL);
	while (packets < end && !error) {
		uint64_t body_size;
		const uint8_t *body = unpack__body(packets, end, &body_size);

		if (!body || body_size > (size_t)(end - body))
			return -EBADMSG;
		error = decode_slice(decoder, (struct bytes){ body, body_size });
		if (error == NOT_A_SLICE)
			error = decode_packet(decoder, (struct bytes){ body, body_size });
		packets = body + body_size;
	}
	return error == -ENOMEM ? log__out_of_memory() : error;
}

void decoder__free(struct decoder *decoder)
{
	arena__free(&decoder->packet_arena);
	vector__free(&decoder->resources);
	idmap__clear(&decoder->interned, NULL);
}
