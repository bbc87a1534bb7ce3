#include "formats/perfetto/write/metric_tracks.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "formats/perfetto/schema.h"

/* A track's UUID follows from its device, so the list of them can simply start again. */
#define MAX_DEVICES 8192

struct device_tracks {
	double last[MAX_GAUGES];
};

static int describe(uint64_t uuid, uint64_t parent, const char *name, const char *unit, uint64_t ts,
		    struct buffer *out)
{
	Pf__CounterDescriptor counter = PF__COUNTER_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(descriptor, uuid, uuid);
	descriptor.has_parent = parent != 0;
	descriptor.parent = parent;
	descriptor.name = (char *)name;
	counter.unit = (char *)unit;
	descriptor.counter = unit ? &counter : NULL;
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

static int describe_device(struct metric_tracks *tracks, const struct metrics *metrics,
			   uint64_t first_track, const struct gauge *gauges, int count,
			   const char *suffix, struct buffer *out)
{
	bool is_one_cpu = metrics->group == METRICS_CPU && metrics->device[0];
	char title[METRIC_DEVICE_SIZE + 16], name[128 + TRACK_SUFFIX_SIZE];
	int error = 0;

	snprintf(name, sizeof(name), "Node metrics%s%s", is_one_cpu ? " by CPU" : "", suffix);
	if (!tracks->has_parent[is_one_cpu])
		error = describe(TRACK_METRICS + is_one_cpu, 0, name, NULL, metrics->begin_ns, out);
	tracks->has_parent[is_one_cpu] = true;
	metrics__title(metrics, title);
	for (int i = 0; i < count && !error; i++) {
		snprintf(name, sizeof(name), "%s %s (%s)%s", title, gauges[i].name, gauges[i].unit,
			 suffix);
		error = describe(first_track + (uint64_t)i, TRACK_METRICS + is_one_cpu, name,
				 gauges[i].unit, metrics->begin_ns, out);
	}
	return error;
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

/* A value holds until the next, so a rate is stamped where its interval begins, and only if new. */
int metric_tracks__add(struct metric_tracks *tracks, const struct event *event, const char *suffix,
		       struct buffer *out)
{
	const struct metrics *metrics = event->metrics;
	uint64_t first_track =
		TRACK_GAUGES(hash__bytes(metrics->device, strlen(metrics->device)) * METRIC_GROUPS +
			     metrics->group);
	struct device_tracks *device = idmap__get(&tracks->devices, first_track);
	struct gauge gauges[MAX_GAUGES];
	int count = metrics__gauges(metrics, gauges), error = append_exact(event, out);
	bool is_new = !device;

	/*
	 * A device gets tracks once it does something. Between two ticks a CPU has nothing to say.
	 */
	if (error || (!count_values(metrics) && (is_new || metrics->group == METRICS_CPU)))
		return error;
	if (is_new && tracks->devices.count == MAX_DEVICES)
		idmap__clear(&tracks->devices, free);
	if (is_new) {
		device = idmap__put_new(&tracks->devices, first_track, sizeof(*device));
		error = device ? describe_device(tracks, metrics, first_track, gauges, count,
						 suffix, out)
			       : log__out_of_memory();
	}
	for (int i = 0; i < count && !error; i++) {
		bool is_level = strcmp(gauges[i].unit, "B") == 0;

		if (is_new || gauges[i].value != device->last[i])
			error = append_value(
				first_track + (uint64_t)i, gauges[i].value,
				is_level && !is_new ? metrics->end_ns : metrics->begin_ns, out);
		device->last[i] = gauges[i].value;
	}
	return error;
}

void metric_tracks__free(struct metric_tracks *tracks)
{
	idmap__clear(&tracks->devices, free);
}
