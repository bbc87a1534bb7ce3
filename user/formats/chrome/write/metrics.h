/* One host's metrics, as the counters of a posing process. */
#pragma once

#include "formats/chrome/write/rows.h"
#include "formats/gauge_changes.h"

struct metric_rows {
	struct gauge_changes changes;
	struct chrome_rows *rows;
	uint16_t host;
};

/* It must not move afterwards. */
void metric_rows__init(struct metric_rows *metrics, struct chrome_rows *rows, uint16_t host);
void metric_rows__free(struct metric_rows *metrics);

int metric_rows__add(struct metric_rows *metrics, const struct metrics *reading);

/* Writes the gauges that never changed. */
int metric_rows__finish(struct metric_rows *metrics);
