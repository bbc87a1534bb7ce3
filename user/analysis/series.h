/* Metrics over time, for charts, in a space that does not grow with the trace. Zeroed is empty. */
#pragma once

#include "base/idmap.h"
#include "model/metrics.h"

#define SERIES_POINTS 720

/* Each point is the sum of `width_ns` of readings, or for a level their highest. */
struct device_series {
	struct metrics identity;
	struct series_point {
		double covered_ns;
		double values[METRIC_VALUES];
	} points[SERIES_POINTS];
};

struct series {
	uint64_t start_ns, width_ns;
	struct idmap devices;
};

int series__add(struct series *series, const struct metrics *metrics);

/* The point as one reading. Returns false if nothing was read in its time. */
bool series__point(const struct device_series *device, size_t index, struct metrics *metrics);

void series__free(struct series *series);
