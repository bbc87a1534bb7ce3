/*
 * Decides what a viewer is shown of one host's metrics. A gauge becomes a counter when its value
 * first changes. The gauges of a device that never do are named together, in one slice.
 */
#pragma once

#include <sys/queue.h>

#include "base/idmap.h"
#include "formats/drawn_slice.h"
#include "model/metrics.h"

#define UNCHANGED_TRACK_NAME "Unchanged metrics"
#define GAUGE_NAME_SIZE 128

/* A counter's value, which holds until its next. */
struct gauge_point {
	const struct metrics *metrics;
	uint64_t device; /* a hash of the group and the device */
	uint8_t index;	 /* among the device's gauges */
	bool is_first;
	struct gauge gauge;
	uint64_t ts;
};

struct gauge_drawer {
	int (*put_point)(void *context, const struct gauge_point *point);
	int (*put_unchanged)(void *context, uint64_t device, const struct drawn_slice *slice);
	void *context;
};

struct gauge_changes {
	struct gauge_drawer drawer;
	struct idmap devices;
	TAILQ_HEAD(, gauged_device) by_last_reading; /* the oldest first */
};

/* It must not move afterwards. */
void gauge_changes__init(struct gauge_changes *changes, struct gauge_drawer drawer);
void gauge_changes__free(struct gauge_changes *changes);

int gauge_changes__add(struct gauge_changes *changes, const struct metrics *metrics);

static inline bool gauge_changes__has_devices(const struct gauge_changes *changes)
{
	return changes->devices.count > 0;
}

/* Draws what one device has not changed, and forgets it. At the end, call it for all. */
int gauge_changes__close_device(struct gauge_changes *changes);

/* Such as "Disk vda read (B/s)". */
void gauge_point__name(const struct gauge_point *point, char name[GAUGE_NAME_SIZE]);

static inline bool metrics__is_of_one_cpu(const struct metrics *metrics)
{
	return metrics->group == METRICS_CPU && metrics->device[0];
}
