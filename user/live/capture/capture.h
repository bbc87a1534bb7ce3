/* The source that records the running system. */
#pragma once

#include "live/probes/plan.h"
#include "live/stitch/stitcher.h"
#include "live/syscalls/selection.h"
#include "model/event.h"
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
	uint64_t cgroup_id;
	bool inherit;
	bool sched;
	bool irqs;
	bool record_text; /* command lines and paths */
	struct syscall_selection syscalls;
	uint64_t min_duration_ns;
	uint64_t interval_ns; /* of metrics */
	struct probe_plan probes;
	enum stack_mode stacks;
	uint64_t sample_period_ns, long_block_ns;
	uint32_t caller_uid;	/* whose marks are taken, whatever the target */
	bool only_targets_mark; /* besides COMMAND, so not the caller */
	uint64_t ring_bytes;	/* 0 chooses by the number of CPUs */
};

struct capture;

/* Loads and attaches everything, and records nothing yet. `config` must outlive the capture. */
int capture__create(const struct capture_config *config, struct names *names,
		    struct capture **capture);

/* Recording has begun when this returns. The sink is called from another thread. */
int capture__start(struct capture *capture, uint64_t start_ns, struct sink sink);

/* Becomes readable if recording fails. capture__stop then gives the error. */
int capture__failure_fd(const struct capture *capture);

/* Returns once the sink has taken every event up to now, and EVENT_END. */
int capture__stop(struct capture *capture);

struct stitcher_totals capture__totals(struct capture *capture);
void capture__count_probe_hits(struct capture *capture, uint64_t hits[MAX_PROBES]);
uint64_t capture__ring_bytes(const struct capture *capture);

/* Detaches. */
void capture__destroy(struct capture *capture);
