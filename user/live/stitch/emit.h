/* Sends events to the sink, on the trace's clock and in order. */
#pragma once

#include "live/stitch/types.h"

static inline uint64_t trace_time(const struct stitcher *stitcher, uint64_t kernel_ts)
{
	int64_t ts = (int64_t)kernel_ts + stitcher->config.clock_offset_ns;

	return ts > 0 ? (uint64_t)ts : 0;
}

static inline void emit_as_stamped(struct stitcher *stitcher, const struct event *event)
{
	if (event->kind != EVENT_WATERMARK)
		stitcher->totals.events++;
	if (!stitcher->error)
		stitcher->error = sink__put(&stitcher->config.sink, event);
}

/* A record that came out of order is given the earliest time that keeps the order. */
static inline void emit(struct stitcher *stitcher, struct event *event)
{
	uint64_t earliest = MAX(stitcher->now, stitcher->watermark + 1);

	event->ts = stitcher->now = MAX(stitcher->record_ts, earliest);
	emit_as_stamped(stitcher, event);
}
