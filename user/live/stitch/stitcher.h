/*
 * Turns the kernel's records, interleaved into time order, into events: it gives tasks their
 * identities, pairs the ends of calls, and keeps each CPU's switches consistent across gaps.
 */
#pragma once

#include <stddef.h>

#include "live/stitch/config.h"
#include "live/stitch/placed_record.h"
#include "live/totals.h"

struct record_metrics {
	struct record head;
	struct metrics metrics;
};

struct stitcher *stitcher__create(const struct stitcher_config *config);
void stitcher__destroy(struct stitcher *stitcher);

/* These return the sink's first error, after which nothing more is emitted. */
int stitcher__record(struct stitcher *stitcher, uint32_t cpu, const struct record *record,
		     size_t size);
int stitcher__records(struct stitcher *stitcher, const struct placed_record *records, size_t count);
/* Every record up to `ts` has been given. */
int stitcher__advance(struct stitcher *stitcher, uint64_t ts);
int stitcher__finish(struct stitcher *stitcher, uint64_t ts);

/* Loss that no ring saw, to be placed at the current time. */
int stitcher__add_loss(struct stitcher *stitcher, enum loss_kind kind, uint64_t count);

/* What was left out before it came to the stitcher. */
void stitcher__add_omission(struct stitcher *stitcher, enum omission_kind kind, uint64_t count);

const struct capture_totals *stitcher__totals(const struct stitcher *stitcher);
size_t stitcher__live_threads(const struct stitcher *stitcher);
