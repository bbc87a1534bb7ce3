#include "analysis/series.h"

#include <errno.h>
#include <string.h>

#include "analysis/usage.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/util.h"

#define FIRST_WIDTH_NS NS_PER_MS
#define MAX_DEVICES 32

static void add_to_point(struct series_point *point, enum metric_group group,
			 const struct series_point *addition)
{
	point->covered_ns += addition->covered_ns;
	for (int i = 0; i < METRIC_VALUES; i++)
		point->values[i] = metrics__is_level(group, i)
					   ? MAX(point->values[i], addition->values[i])
					   : point->values[i] + addition->values[i];
}

static void double_width(struct series *series)
{
	struct device_series *device;

	idmap__for_each (&series->devices, device) {
		for (size_t i = 0; i < SERIES_POINTS; i++) {
			struct series_point point = device->points[i];

			memset(&device->points[i], 0, sizeof(point));
			add_to_point(&device->points[i / 2], device->identity.group, &point);
		}
	}
	series->width_ns *= 2;
}

/* Shares a reading's amounts among the points that it overlaps. Each gets all of its levels. */
static void spread(struct series *series, struct device_series *device,
		   const struct metrics *metrics)
{
	uint64_t begin = metrics->begin_ns - series->start_ns;
	uint64_t end = metrics->end_ns - series->start_ns;

	for (uint64_t i = begin / series->width_ns; i * series->width_ns < end; i++) {
		uint64_t from = MAX(begin, i * series->width_ns);
		uint64_t until = MIN(end, (i + 1) * series->width_ns);
		struct series_point addition = { .covered_ns = (double)(until - from) };
		double share = addition.covered_ns / (double)(end - begin);

		for (int value = 0; value < METRIC_VALUES; value++) {
			addition.values[value] = (double)metrics->values[value];
			if (!metrics__is_level(metrics->group, value))
				addition.values[value] *= share;
		}
		add_to_point(&device->points[i], metrics->group, &addition);
	}
}

static bool can_be_charted(const struct series *series, const struct metrics *metrics)
{
	bool is_of_one_cpu = metrics->group == METRICS_CPU && metrics->device[0];

	return !is_of_one_cpu && metrics->begin_ns >= series->start_ns &&
	       metrics->end_ns > metrics->begin_ns && metrics->end_ns <= INT64_MAX;
}

/* Disks and interfaces come and go, so idle ones are left out, and the rest get half the room. */
static bool admits_device(const struct series *series, const struct metrics *metrics)
{
	const uint64_t *values = metrics->values;
	uint64_t bytes;

	if (metrics->group == METRICS_DISK)
		bytes = values[DISK_READ_BYTES] + values[DISK_WRITE_BYTES];
	else if (metrics->group == METRICS_NETWORK)
		bytes = values[NETWORK_RX_BYTES] + values[NETWORK_TX_BYTES];
	else
		return series->devices.count < 2 * MAX_DEVICES;
	return bytes && series->devices.count < MAX_DEVICES;
}

int series__add(struct series *series, const struct metrics *metrics)
{
	uint64_t key = hash__bytes(metrics->device, strlen(metrics->device)) * METRIC_GROUPS +
		       metrics->group;
	struct device_series *device = idmap__get(&series->devices, key);

	if (!can_be_charted(series, metrics))
		return 0;
	if (!device) {
		if (!admits_device(series, metrics))
			return 0;
		device = idmap__put_new(&series->devices, key, sizeof(*device));
		if (!device)
			return -ENOMEM;
	}
	device->identity = *metrics;
	series->width_ns = MAX(series->width_ns, FIRST_WIDTH_NS);
	while ((metrics->end_ns - series->start_ns) / series->width_ns >= SERIES_POINTS)
		double_width(series);
	spread(series, device, metrics);
	return 0;
}

bool series__point(const struct device_series *device, size_t index, struct metrics *metrics)
{
	/* Scaled up, so that a fraction of an event in a narrow point is not rounded away. */
	const double scale = 1000;
	const struct series_point *point = &device->points[index];

	*metrics = device->identity;
	metrics->begin_ns = 0;
	metrics->end_ns = (uint64_t)(point->covered_ns * scale);
	for (int i = 0; i < METRIC_VALUES; i++) {
		double value = point->values[i];

		if (!metrics__is_level(metrics->group, i))
			value *= scale;
		metrics->values[i] = (uint64_t)MIN(value, MAX_AMOUNT);
	}
	return point->covered_ns > 0;
}

void series__free(struct series *series)
{
	idmap__clear(&series->devices, free);
}
