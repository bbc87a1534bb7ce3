#include "formats/chrome/write/metrics.h"

static uint64_t pid_of(const struct metric_rows *metrics)
{
	return chrome_rows__group_pid(metrics->rows, metrics->host, GROUP_METRICS);
}

static int put_point(void *context, const struct gauge_point *point)
{
	const struct metric_rows *metrics = context;
	char name[GAUGE_NAME_SIZE];

	gauge_point__name(point, name);
	chrome_rows__put_counter(metrics->rows, pid_of(metrics), point->ts, name,
				 point->gauge.value);
	return 0;
}

static int put_unchanged(void *context, uint64_t device, const struct drawn_slice *slice)
{
	const struct metric_rows *metrics = context;
	struct row row = { .ids = chrome_rows__pose(metrics->rows, pid_of(metrics),
						    UNCHANGED_TRACK_NAME) };

	(void)device;
	chrome_rows__put_drawn(metrics->rows, &row, slice);
	return 0;
}

void metric_rows__init(struct metric_rows *metrics, struct chrome_rows *rows, uint16_t host)
{
	*metrics = (struct metric_rows){ .rows = rows, .host = host };
	gauge_changes__init(&metrics->changes,
			    (struct gauge_drawer){ put_point, put_unchanged, metrics });
}

void metric_rows__free(struct metric_rows *metrics)
{
	gauge_changes__free(&metrics->changes);
}

/* Each CPU's own figures would bury the rest, and the CPUs' rows say more. */
int metric_rows__add(struct metric_rows *metrics, const struct metrics *reading)
{
	return metrics__is_of_one_cpu(reading) ? 0 : gauge_changes__add(&metrics->changes, reading);
}

int metric_rows__finish(struct metric_rows *metrics)
{
	int error = 0;

	while (!error && gauge_changes__has_devices(&metrics->changes))
		error = gauge_changes__close_device(&metrics->changes);
	return error;
}
