#include "formats/perfetto/write/status_packets.h"

#include "formats/perfetto/schema.h"

int status_packets__clocks(const struct event *event, struct buffer *out)
{
	const uint64_t readings[][2] = {
		{ PERFETTO_BOOTTIME, event->clocks.boot_ns },
		{ PERFETTO_MONOTONIC, event->clocks.monotonic_ns },
		{ PERFETTO_REALTIME, event->clocks.realtime_ns },
	};
	Pf__Clock clocks[ARRAY_SIZE(readings)], *list[ARRAY_SIZE(readings)];
	Pf__ClockSnapshot snapshot = PF__CLOCK_SNAPSHOT__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		pf__clock__init(&clocks[i]);
		PB_SET(clocks[i], id, (uint32_t)readings[i][0]);
		PB_SET(clocks[i], timestamp, readings[i][1]);
		if (readings[i][1])
			list[snapshot.n_clocks++] = &clocks[i];
	}

	snapshot.clocks = list;
	PB_SET(snapshot, primary_clock, PERFETTO_BOOTTIME);
	/* Perfetto would line a later host up again, by its wall clock. */
	if (event->host)
		packet.host_clocks = &snapshot;
	else
		packet.clock_snapshot = &snapshot;
	return schema__append_packet(out, &packet);
}

static int describe_track(uint64_t ts, uint64_t uuid, char *name, struct buffer *out)
{
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(descriptor, uuid, uuid);
	descriptor.name = name;
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

static int describe_loss_track(const struct event *event, const char *suffix, struct buffer *out)
{
	char name[32 + TRACK_SUFFIX_SIZE];

	snprintf(name, sizeof(name), "Lost events, CPU %u%s", event->cpu, suffix);
	return describe_track(event->ts, TRACK_LOSS(event->cpu), name, out);
}

int status_packets__gap(const struct event *event, const char *suffix, struct buffer *out)
{
	bool begins = event->kind == EVENT_GAP_BEGIN;
	Pf__Annotation counts[LOSS_KINDS], *list[LOSS_KINDS];
	Pf__TrackEvent slice = PF__TRACK_EVENT__INIT;
	Pf__Gap gap = PF__GAP__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);
	int error = begins ? describe_loss_track(event, suffix, out) : 0;

	for (size_t kind = 0; !begins && kind < LOSS_KINDS; kind++) {
		if (!event->lost[kind])
			continue;
		pf__annotation__init(&counts[kind]);
		counts[kind].name = (char *)loss_names[kind];
		PB_SET(counts[kind], number, (int64_t)event->lost[kind]);
		list[slice.n_annotations++] = &counts[kind];
	}
	slice.annotations = list;
	slice.name = begins ? "Lost events" : NULL;
	PB_SET(slice, type, begins ? TRACK_SLICE_BEGIN : TRACK_SLICE_END);
	PB_SET(slice, track, TRACK_LOSS(event->cpu));
	PB_SET(gap, cpu, event->cpu);
	gap.n_lost = begins ? 0 : LOSS_KINDS;
	gap.lost = (uint64_t *)event->lost;
	packet.track_event = &slice;
	packet.gap = &gap;
	return error ? error : schema__append_packet(out, &packet);
}

int status_packets__omission(const struct event *event, const char *suffix, struct buffer *out)
{
	Pf__Annotation count = PF__ANNOTATION__INIT, *list = &count;
	Pf__TrackEvent instant = PF__TRACK_EVENT__INIT;
	Pf__Omission omission = PF__OMISSION__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);
	char name[32 + TRACK_SUFFIX_SIZE];
	int error;

	snprintf(name, sizeof(name), "Left out%s", suffix);
	error = describe_track(event->ts, TRACK_OMISSIONS, name, out);
	count.name = "count";
	PB_SET(count, number, (int64_t)event->omission.count);
	instant.n_annotations = 1;
	instant.annotations = &list;
	instant.name = (char *)omissions[event->omission.kind].key;
	PB_SET(instant, type, TRACK_INSTANT);
	PB_SET(instant, track, TRACK_OMISSIONS);
	PB_SET(omission, kind, event->omission.kind);
	PB_SET(omission, count, event->omission.count);
	packet.track_event = &instant;
	packet.omission = &omission;
	return error ? error : schema__append_packet(out, &packet);
}

int status_packets__end(const struct event *event, struct buffer *out)
{
	Pf__TrackEvent slice = PF__TRACK_EVENT__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	PB_SET(slice, type, TRACK_SLICE_END);
	PB_SET(slice, track, TRACK_RECORDING);
	packet.track_event = &slice;
	PB_SET(packet, recording_ends, true);
	return schema__append_packet(out, &packet);
}
