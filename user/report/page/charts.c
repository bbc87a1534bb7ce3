#include "report/page/charts.h"

#include <math.h>

#include "base/util.h"

#define CHART_DIGITS 4
#define MAX_CHART_GAUGES 5

static const struct chart {
	const char *title;
	enum metric_group group;
	const char *gauges[MAX_CHART_GAUGES];
} charts[] = {
	{ "CPU", METRICS_CPU, { "user", "system", "iowait", "irq", "steal" } },
	{ "Memory", METRICS_MEMORY, { "used", "cached", "dirty" } },
	{ "Disk throughput", METRICS_DISK, { "read", "write" } },
	{ "Disk utilisation", METRICS_DISK, { "util" } },
	{ "Network", METRICS_NETWORK, { "received", "sent" } },
	{ "Page faults", METRICS_PAGING, { "minor faults", "major faults" } },
	{ "Pressure", METRICS_PRESSURE, { "some" } },
	{ "Targets' memory", METRICS_TARGETS, { "RSS" } },
	{ "Targets' disk", METRICS_TARGETS, { "disk read", "disk write" } },
};

struct writer {
	struct json *json;
	const struct device_series *cpus; /* or NULL */
	size_t points;
};

static bool has_gauge(const struct chart *chart, const char *name)
{
	for (int i = 0; i < MAX_CHART_GAUGES && chart->gauges[i]; i++)
		if (strcmp(chart->gauges[i], name) == 0)
			return true;
	return false;
}

/* A disk or an interface has no series until it is first used, though the node was read before. */
static void write_values(const struct writer *writer, const struct device_series *device, int gauge)
{
	enum metric_group group = device->identity.group;
	bool is_unused = writer->cpus && (group == METRICS_DISK || group == METRICS_NETWORK);

	json__array(writer->json, "values");
	for (size_t point = 0; point < writer->points; point++) {
		struct gauge gauges[MAX_GAUGES];
		struct metrics reading;
		double value = NAN;

		if (series__point(device, point, &reading)) {
			metrics__gauges(&reading, gauges);
			value = gauges[gauge].value;
			is_unused = false;
		} else if (is_unused && series__point(writer->cpus, point, &reading)) {
			value = 0;
		}
		json__real(writer->json, NULL, value, CHART_DIGITS);
	}
	json__end_array(writer->json);
}

static void write_lines(const struct writer *writer, const struct chart *chart,
			const struct device_series *device)
{
	struct gauge labels[MAX_GAUGES];
	int count = metrics__gauges(&device->identity, labels);
	struct json *json = writer->json;

	for (int gauge = 0; gauge < count; gauge++) {
		if (!has_gauge(chart, labels[gauge].name))
			continue;
		json__object(json, NULL);
		json__text(json, "device", device->identity.device);
		json__text(json, "name", labels[gauge].name);
		json__text(json, "unit", labels[gauge].unit);
		write_values(writer, device, gauge);
		json__end_object(json);
	}
}

void page_charts__write(struct json *json, const struct report *report)
{
	const struct series *series = &report->series;
	uint64_t span_ns = report->end_ns - series->start_ns;
	struct writer writer = { .json = json };
	const struct device_series *device;

	if (series->width_ns)
		writer.points = MIN(span_ns / series->width_ns + 1, SERIES_POINTS);
	idmap__for_each (&series->devices, device)
		if (device->identity.group == METRICS_CPU)
			writer.cpus = device;
	json__integer(json, "timeline_ns", span_ns);
	json__integer(json, "step_ns", series->width_ns);
	json__array(json, "charts");
	for (const struct chart *chart = charts; chart < charts + ARRAY_SIZE(charts); chart++) {
		json__object(json, NULL);
		json__text(json, "title", chart->title);
		json__array(json, "lines");
		idmap__for_each (&series->devices, device)
			if (device->identity.group == chart->group)
				write_lines(&writer, chart, device);
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}
