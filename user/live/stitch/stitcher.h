/*
 * Turns the kernel's records, merged into time order, into events: it gives tasks their
 * identities, pairs the ends of calls, and keeps every CPU's story whole across gaps.
 */
#pragma once

#include <stddef.h>

#include "live/sources/source.h"
#include "live/stacks/stack_sink.h"
#include "live/syscalls/selection.h"
#include "live/totals.h"
#include "model/event.h"
#include "model/probe.h"
#include "records.h"

/* Older viewers cannot nest much deeper. */
#define MAX_SHOWN_DEPTH 250

/* For records that the collector makes itself. */
#define NO_CPU UINT32_MAX

struct record_metrics {
	struct record head;
	struct metrics metrics;
};

struct stitcher_config {
	uint32_t cpu_count;
	bool sched;
	bool whole_node;
	const struct syscall_selection *syscalls;
	uint64_t open_call_ns; /* with a minimum duration, when a call is reported as open; or 0 */
	int64_t clock_offset_ns;
	uint64_t start_ts; /* on the kernel's clock, like every time passed in here */
	const struct probe_info *probes;
	uint32_t probe_count;
	const struct source *const *sources;
	uint32_t source_count;
	struct stack_sink *stacks; /* or NULL, without stacks */
	uint64_t sample_period_ns, long_block_ns;
	struct names *names;
	struct sink sink;
};

struct stitcher *stitcher__create(const struct stitcher_config *config);
void stitcher__destroy(struct stitcher *stitcher);

/* These return the sink's first error, after which nothing more is emitted. */
int stitcher__record(struct stitcher *stitcher, uint32_t cpu, const struct record *record,
		     size_t size);
/* Every record up to `ts` has been given. */
int stitcher__advance(struct stitcher *stitcher, uint64_t ts);
int stitcher__finish(struct stitcher *stitcher, uint64_t ts);

/* Loss that no ring saw, to be placed at the current time. */
int stitcher__add_loss(struct stitcher *stitcher, enum loss_kind kind, uint64_t count);

/* What was left out before it came to the stitcher. */
void stitcher__add_omission(struct stitcher *stitcher, enum omission_kind kind, uint64_t count);

const struct capture_totals *stitcher__totals(const struct stitcher *stitcher);
size_t stitcher__live_threads(const struct stitcher *stitcher);
