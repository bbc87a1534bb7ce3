/* The page's data: the report's JSON with its lists cut short, plus series and call trees. */
#include "report/html.h"

#include <errno.h>
#include <math.h>

#include "base/log.h"
#include "base/util.h"
#include "report/functions_json.h"
#include "report/functions_text.h"
#include "report/json.h"
#include "report/page.h"
#include "report/why/overview.h"
#include "report/why/summary_json.h"

#define CHART_DIGITS 4

static void write_device(struct json *json, const struct device_series *device, size_t points)
{
	struct gauge labels[MAX_GAUGES], gauges[MAX_GAUGES];
	int count = metrics__gauges(&device->identity, labels);
	char title[METRIC_DEVICE_SIZE + 16];

	metrics__title(&device->identity, title);
	for (int i = 0; i < count; i++) {
		json__object(json, NULL);
		json__text(json, "source", title);
		json__text(json, "device", device->identity.device);
		json__text(json, "name", labels[i].name);
		json__text(json, "unit", labels[i].unit);
		json__array(json, "values");
		for (size_t point = 0; point < points; point++) {
			struct metrics reading;
			bool was_read = series__point(device, point, &reading);

			metrics__gauges(&reading, gauges);
			json__real(json, NULL, was_read ? gauges[i].value : NAN, CHART_DIGITS);
		}
		json__end_array(json);
		json__end_object(json);
	}
}

static void write_series(struct json *json, const struct report *report)
{
	const struct series *series = &report->series;
	uint64_t span_ns = report->end_ns - series->start_ns;
	const struct device_series *device;

	json__integer(json, "timeline_ns", span_ns);
	json__integer(json, "step_ns", series->width_ns);
	json__array(json, "series");
	idmap__for_each (&series->devices, device)
		write_device(json, device, MIN(span_ns / series->width_ns + 1, SERIES_POINTS));
	json__end_array(json);
}

static void write_row_counts(struct json *json, const struct report *report)
{
	json__object(json, "row_counts");
	json__integer(json, "phase_totals", report->phase_totals.count);
	json__integer(json, "commands", report__count(report, TALLY_COMMANDS));
	json__integer(json, "syscalls", report__count(report, TALLY_SYSCALLS));
	json__integer(json, "spans", report__count(report, TALLY_SPANS));
	json__integer(json, "operations", report__count(report, TALLY_OPERATIONS));
	json__integer(json, "waits", report->waits.rows.count);
	json__integer(json, "stuck", report->stuck.count);
	json__end_object(json);
}

static void print_leaders(FILE *out, const void *report)
{
	functions_text__leaders(out, report);
}

static int write_data(struct json *json, const void *context)
{
	const struct report *report = context;
	int error = report_json__write(json, report, PAGE_ROWS);

	json__bool(json, "has_sched", report->has_sched);
	split_json__write(json, "aside_ns", &report->aside);
	write_row_counts(json, report);
	write_series(json, report);
	if (!error)
		error = why_overview__write_text(json, report);
	if (!error)
		error = path_json__printed(json, "function_text", print_leaders, report);
	if (!error)
		error = functions_json__flame(json, "running_stacks",
					      &report->profile.running_stacks, NULL);
	return error ? error
		     : functions_json__flame(json, "blocked_stacks",
					     &report->profile.blocked_stacks, NULL);
}

int report_html__write(const char *path, const struct report *report)
{
	return page__write(path, PAGE_REPORT, write_data, report);
}
