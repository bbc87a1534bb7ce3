#include "formats/gauge_changes.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/units.h"

/* Interfaces come and go with containers, so the one that was read longest ago makes room. */
#define MAX_DEVICES 8192
#define UNCHANGED_CATEGORY "metrics"

_Static_assert(MAX_GAUGES <= MAX_DRAWN_NOTES, "each gauge can be a note");

struct gauged_device {
	uint64_t key;
	struct metrics first;
	uint64_t end_ns; /* of its last reading */
	double last[MAX_GAUGES];
	bool has_changed[MAX_GAUGES];
	TAILQ_ENTRY(gauged_device) link;
};

void gauge_changes__init(struct gauge_changes *changes, struct gauge_drawer drawer)
{
	*changes = (struct gauge_changes){ .drawer = drawer };
	TAILQ_INIT(&changes->by_last_reading);
}

void gauge_changes__free(struct gauge_changes *changes)
{
	idmap__clear(&changes->devices, free);
}

void gauge_point__name(const struct gauge_point *point, char name[GAUGE_NAME_SIZE])
{
	char title[METRIC_DEVICE_SIZE + 16];

	metrics__title(point->metrics, title);
	snprintf(name, GAUGE_NAME_SIZE, "%s %s (%s)", title, point->gauge.name, point->gauge.unit);
}

static void add_unchanged(struct drawn_slice *slice, const struct gauge *gauge)
{
	const char *separator = slice->note_count ? "," : ":";
	size_t length = strlen(slice->name);
	char *end = slice->name + length;

	if (gauge->unit[0] == 'B')
		snprintf(end, DRAWN_NAME_SIZE - length, "%s %s %s%s", separator, gauge->name,
			 units__size((uint64_t)MIN(gauge->value, (double)INT64_MAX)).text,
			 gauge->unit + 1);
	else
		snprintf(end, DRAWN_NAME_SIZE - length, "%s %s %.*f %s", separator, gauge->name,
			 gauge->value > 0 && gauge->value < 10 ? 2 : 0, gauge->value, gauge->unit);
	slice->notes[slice->note_count++] =
		(struct app_arg){ .key = gauge->name, .type = APP_ARG_REAL, .real = gauge->value };
}

int gauge_changes__close_device(struct gauge_changes *changes)
{
	AUTO_FREE struct gauged_device *device = TAILQ_FIRST(&changes->by_last_reading);
	struct drawn_slice slice = { .begin_ns = device->first.begin_ns,
				     .end_ns = device->end_ns,
				     .category = UNCHANGED_CATEGORY };
	struct gauge gauges[MAX_GAUGES];
	int count = metrics__gauges(&device->first, gauges);

	TAILQ_REMOVE(&changes->by_last_reading, device, link);
	idmap__remove(&changes->devices, device->key);
	metrics__title(&device->first, slice.name);
	for (int i = 0; i < count; i++)
		if (!device->has_changed[i])
			add_unchanged(&slice, &gauges[i]);
	if (!slice.note_count)
		return 0;
	return changes->drawer.put_unchanged(changes->drawer.context, device->key, &slice);
}

static int add_device(struct gauge_changes *changes, uint64_t key, const struct metrics *metrics)
{
	int error =
		changes->devices.count == MAX_DEVICES ? gauge_changes__close_device(changes) : 0;
	struct gauge gauges[MAX_GAUGES];
	int count = metrics__gauges(metrics, gauges);
	struct gauged_device *device;

	if (error)
		return error;
	device = idmap__put_new(&changes->devices, key, sizeof(*device));
	if (!device)
		return log__out_of_memory();
	*device =
		(struct gauged_device){ .key = key, .first = *metrics, .end_ns = metrics->end_ns };
	for (int i = 0; i < count; i++)
		device->last[i] = gauges[i].value;
	TAILQ_INSERT_TAIL(&changes->by_last_reading, device, link);
	return 0;
}

/* A rate is stamped where its interval begins, and a level where it was read. */
static int put_change(const struct gauge_drawer *drawer, struct gauged_device *device,
		      const struct metrics *metrics, uint8_t index, struct gauge gauge)
{
	bool is_level = strcmp(gauge.unit, "B") == 0;
	struct gauge_point point = { .metrics = metrics,
				     .device = device->key,
				     .index = index,
				     .gauge = gauge,
				     .ts = is_level ? metrics->end_ns : metrics->begin_ns };
	int error = 0;

	if (!device->has_changed[index]) {
		struct gauge_point first = point;

		first.is_first = true;
		first.gauge.value = device->last[index];
		first.ts = device->first.begin_ns;
		error = drawer->put_point(drawer->context, &first);
	}
	device->has_changed[index] = true;
	device->last[index] = gauge.value;
	return error ? error : drawer->put_point(drawer->context, &point);
}

/* A command that exits before the first reading was never measured, and did not use 0 bytes. */
static bool found_no_target(const struct metrics *metrics)
{
	static const uint64_t zeroes[METRIC_VALUES];

	return metrics->group == METRICS_TARGETS &&
	       memcmp(metrics->values, zeroes, sizeof(zeroes)) == 0;
}

int gauge_changes__add(struct gauge_changes *changes, const struct metrics *metrics)
{
	uint64_t key = hash__bytes(metrics->device, strlen(metrics->device)) * METRIC_GROUPS +
		       metrics->group;
	struct gauged_device *device = idmap__get(&changes->devices, key);
	struct gauge gauges[MAX_GAUGES];
	int count = metrics__gauges(metrics, gauges), error = 0;

	/* Between two ticks a CPU has nothing to say. */
	if (metrics->group == METRICS_CPU && !metrics__cpu_total_ns(metrics->values))
		return 0;
	if (!device)
		return found_no_target(metrics) ? 0 : add_device(changes, key, metrics);
	device->end_ns = MAX(device->end_ns, metrics->end_ns);
	TAILQ_REMOVE(&changes->by_last_reading, device, link);
	TAILQ_INSERT_TAIL(&changes->by_last_reading, device, link);
	for (int i = 0; i < count && !error; i++)
		if (gauges[i].value != device->last[i])
			error = put_change(&changes->drawer, device, metrics, (uint8_t)i,
					   gauges[i]);
	return error;
}
