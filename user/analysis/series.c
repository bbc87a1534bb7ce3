#include "analysis/series.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/util.h"

#define FIRST_WIDTH_NS NS_PER_MS
#define MAX_DEVICES 32

static void add_to_point(struct series_point *point, enum metric_group group,
			 const struct series_point *part)
{
	point->covered_ns += part->covered_ns;
	for (int i = 0; i < METRIC_VALUES; i++)
		point->values[i] = metrics__is_level(group, i)
					   ? MAX(point->values[i], part->values[i])
					   : point->values[i] + part->values[i];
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

static void spread(struct series *series, struct device_series *device,
		   const struct metrics *metrics)
{
	uint64_t begin = metrics->begin_ns - series->start_ns,
		 end = metrics->end_ns - series->start_ns;

	for (uint64_t i = begin / series->width_ns; i * series->width_ns < end; i++) {
		struct series_point part = { .covered_ns =
						     (double)(MIN(end, (i + 1) * series->width_ns) -
							      MAX(begin, i * series->width_ns)) };

		for (int value = 0; value < METRIC_VALUES; value++)
			part.values[value] = (double)metrics->values[value] *
					     (metrics__is_level(metrics->group, value)
						      ? 1
						      : part.covered_ns / (double)(end - begin));
		add_to_point(&device->points[i], metrics->group, &part);
	}
}

int series__add(struct series *series, const struct metrics *metrics)
{
	uint64_t key = hash__bytes(metrics->device, strlen(metrics->device)) * METRIC_GROUPS +
		       metrics->group;
	struct device_series *device = idmap__get(&series->devices, key);
	bool comes_and_goes = metrics->group == METRICS_DISK || metrics->group == METRICS_NETWORK;
	uint64_t activity = metrics->values[0] + metrics->values[1];

	if ((metrics->group == METRICS_CPU && metrics->device[0]) ||
	    metrics->begin_ns < series->start_ns || metrics->end_ns <= metrics->begin_ns ||
	    metrics->end_ns > INT64_MAX ||
	    (!device && comes_and_goes && (!activity || series->devices.count >= MAX_DEVICES)) ||
	    (!device && series->devices.count >= 2 * MAX_DEVICES))
		return 0;
	if (!device && !(device = idmap__put_new(&series->devices, key, sizeof(*device))))
		return -ENOMEM;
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
	for (int i = 0; i < METRIC_VALUES; i++)
		metrics->values[i] = (uint64_t)MIN(
			point->values[i] * (metrics__is_level(metrics->group, i) ? 1 : scale),
			1e19);
	return point->covered_ns > 0;
}

void series__free(struct series *series)
{
	idmap__clear(&series->devices, free);
}
