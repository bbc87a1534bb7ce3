/* What a stitcher is told about the recording, and where it sends its events. */
#pragma once

#include "live/sources/source.h"
#include "live/stacks/stack_sink.h"
#include "live/syscalls/selection.h"
#include "model/event.h"
#include "model/probe.h"
#include "symbols/variables.h"

/* Older viewers cannot nest much deeper. */
#define MAX_SHOWN_DEPTH 250

/* For records that the collector makes itself. */
#define NO_CPU UINT32_MAX

/* The caller keeps all that this points to. */
struct stitcher_config {
	uint32_t cpu_count;
	bool sched;
	bool whole_node;
	uint32_t command_pid;			/* or 0 */
	struct rank (*read_rank)(uint32_t pid); /* or NULL */
	bool withholds_names;			/* of files, peers and cgroups */
	bool looks_for_titles;			/* its caller takes the looks of titles.h */
	const struct syscall_selection *syscalls;
	uint64_t open_call_ns; /* with a minimum duration, when a call is reported as open; or 0 */
	int64_t clock_offset_ns;
	uint64_t start_ts; /* on the kernel's clock, like every time passed in here */
	const struct probe_info *probes;
	uint32_t probe_count;
	const struct source *const *sources;
	uint32_t source_count;
	struct stack_sink *stacks;   /* or NULL, without stacks */
	struct variables *variables; /* or NULL, to name no lock */
	uint64_t sample_period_ns, long_block_ns;
	struct names *names;
	struct sink sink;
};
