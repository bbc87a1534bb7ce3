#include "formats/perfetto/write/metric_tracks.h"

#include <stdio.h>

#include "formats/perfetto/schema.h"
#include "formats/perfetto/write/drawn_packets.h"

/* A device's tracks are its gauges', and then this one. */
#define UNCHANGED_INDEX MAX_GAUGES

static int describe_parent(struct metric_tracks *tracks, bool is_one_cpu, uint64_t ts)
{
	char name[32 + TRACK_SUFFIX_SIZE];

	if (tracks->has_parent[is_one_cpu])
		return 0;
	tracks->has_parent[is_one_cpu] = true;
	snprintf(name, sizeof(name), "Node metrics%s%s", is_one_cpu ? " by CPU" : "",
		 tracks->suffix);
	return drawn_packets__track(TRACK_METRICS + is_one_cpu, 0, name, ts, tracks->out);
}

static int describe_counter(struct metric_tracks *tracks, const struct gauge_point *point,
			    uint64_t uuid)
{
	Pf__CounterDescriptor counter = PF__COUNTER_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(point->ts);
	bool is_one_cpu = metrics__is_of_one_cpu(point->metrics);
	char gauge[GAUGE_NAME_SIZE], name[GAUGE_NAME_SIZE + 8 + TRACK_SUFFIX_SIZE];
	int error = describe_parent(tracks, is_one_cpu, point->ts);

	gauge_point__name(point, gauge);
	/*
	 * Perfetto v47 keeps each track whose name starts with "CPU" open, above the processes.
	 * There is room for the node's five, but not for five of each CPU.
	 */
	snprintf(name, sizeof(name), "%s%s%s", is_one_cpu ? "Node " : "", gauge, tracks->suffix);
	PB_SET(descriptor, uuid, uuid);
	PB_SET(descriptor, parent, TRACK_METRICS + is_one_cpu);
	descriptor.name = name;
	counter.unit = (char *)point->gauge.unit;
	descriptor.counter = &counter;
	packet.track_descriptor = &descriptor;
	return error ? error : schema__append_packet(tracks->out, &packet);
}

static int append_value(uint64_t track, double value, uint64_t ts, struct buffer *out)
{
	Pf__TrackEvent counter = PF__TRACK_EVENT__INIT;
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(counter, type, TRACK_COUNTER_VALUE);
	PB_SET(counter, track, track);
	PB_SET(counter, counter_value, value);
	packet.track_event = &counter;
	return schema__append_packet(out, &packet);
}

/* Returns how many values there are up to the last that is not zero. */
static size_t count_values(const struct metrics *metrics)
{
	size_t count = METRIC_VALUES;

	while (count && !metrics->values[count - 1])
		count--;
	return count;
}

static int append_exact(const struct event *event, struct buffer *out)
{
	const struct metrics *metrics = event->metrics;
	Pf__Metrics exact = PF__METRICS__INIT;
	Pf__Packet packet = schema__plain_packet(metrics->end_ns);

	PB_SET(exact, group, metrics->group);
	PB_SET(exact, interval_ns, metrics->end_ns - metrics->begin_ns);
	PB_SET(exact, delay_ns, event->ts - metrics->end_ns);
	exact.has_at_boundary = exact.at_boundary = metrics->at_boundary;
	exact.device = metrics->device[0] ? (char *)metrics->device : NULL;
	exact.n_values = count_values(metrics);
	exact.values = (uint64_t *)metrics->values;
	packet.metrics = &exact;
	return schema__append_packet(out, &packet);
}

static int put_point(void *context, const struct gauge_point *point)
{
	struct metric_tracks *tracks = context;
	uint64_t track = TRACK_GAUGES(point->device) + point->index;
	int error = point->is_first ? describe_counter(tracks, point, track) : 0;

	return error ? error : append_value(track, point->gauge.value, point->ts, tracks->out);
}

/* A viewer joins the devices' tracks into one, since they share a name. */
static int put_unchanged(void *context, uint64_t device, const struct drawn_slice *slice)
{
	const struct metric_tracks *tracks = context;
	uint64_t track = TRACK_GAUGES(device) + UNCHANGED_INDEX;
	char name[sizeof(UNCHANGED_TRACK_NAME) + TRACK_SUFFIX_SIZE];
	int error;

	snprintf(name, sizeof(name), UNCHANGED_TRACK_NAME "%s", tracks->suffix);
	error = drawn_packets__track(track, 0, name, slice->begin_ns, tracks->out);
	return error ? error : drawn_packets__slice(slice, track, tracks->out);
}

void metric_tracks__init(struct metric_tracks *tracks, const char *suffix, struct buffer *out)
{
	*tracks = (struct metric_tracks){ .suffix = suffix, .out = out };
	gauge_changes__init(&tracks->changes,
			    (struct gauge_drawer){ put_point, put_unchanged, tracks });
}

void metric_tracks__free(struct metric_tracks *tracks)
{
	gauge_changes__free(&tracks->changes);
}

int metric_tracks__add(struct metric_tracks *tracks, const struct event *event)
{
	int error = append_exact(event, tracks->out);

	return error ? error : gauge_changes__add(&tracks->changes, event->metrics);
}
