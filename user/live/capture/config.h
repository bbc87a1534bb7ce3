/* What to record. */
#pragma once

#include "live/probes/plan.h"
#include "live/sources/list.h"
#include "live/syscalls/selection.h"
#include "look_records.h"
#include "records.h"

enum stack_mode {
	STACKS_NONE,
	STACKS_DWARF,
	STACKS_FRAME_POINTERS,
};

struct capture_config {
	enum target_kind target;
	uint32_t pids[MAX_TARGET_PIDS]; /* for a command, the process that is about to exec it */
	uint32_t pid_count;
	uint32_t command_pid; /* about to exec a COMMAND that joins other targets; or 0 */
	uint64_t cgroup_id;
	bool inherit;
	bool sched;
	bool only_lists;  /* hooks nothing, and gives each task's state, wait and user stack once */
	uint32_t sources; /* the set that options have asked for */
	bool record_text; /* command lines and paths */
	struct syscall_selection syscalls;
	uint64_t min_duration_ns;
	uint64_t interval_ns; /* of metrics */
	struct probe_plan probes;
	enum stack_mode stacks;
	uint64_t sample_period_ns, long_block_ns;
	const struct naming_patience *patience;	   /* or NULL */
	const struct debug_fetcher *debug_fetcher; /* or NULL */
	uint32_t caller_uid;			   /* whose marks are taken, whatever the target */
	bool only_targets_mark;			   /* besides COMMAND, so not the caller */
	uint64_t ring_bytes;			   /* 0 chooses by the number of CPUs */
};

static inline bool capture_config__has_source(const struct capture_config *config, uint32_t id)
{
	return source_set__has(config->sources, id) ||
	       (sources[id]->comes_with_node && config->sched && config->target == TARGET_NODE);
}
