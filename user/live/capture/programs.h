/* The BPF programs: loading them, attaching them, and access to their maps. */
#pragma once

#include "activity_board.h"
#include "live/capture/config.h"
#include "live/capture/hooks.h"

struct programs;

struct probe_programs {
	int entry_fd, return_fd;
	int sites_fd, site_indexes_fd, hits_fd, held_spans_fd, departures_fd;
	bool has_cookies, has_multi_links;
};

enum task_list {
	LIST_TASKS,   /* gives record_task structs */
	LIST_BLOCKED, /* gives record_stack structs, without the user stack */
	LIST_WAITS,   /* gives record_resource or wait_memory structs, as the listing is set */
};

/* The maps are ready when this returns. The kernel goes on verifying until programs__attach. */
int programs__load(const struct capture_config *config, uint32_t cpu_count, uint64_t ring_bytes,
		   struct programs **programs);
int programs__attach(struct programs *programs);
void programs__destroy(struct programs *programs);

void programs__set_recording(struct programs *programs, bool recording);

/* Has the sources tell of what was going on before the recording. */
int programs__survey_sources(struct programs *programs);

/* Whether a wake-up by an interrupt can be told from one by the thread that it interrupts. */
bool programs__tell_interrupts(const struct programs *programs);

int programs__rings_fd(const struct programs *programs);
int programs__phase_alerts_fd(const struct programs *programs);
int programs__held_calls_fd(const struct programs *programs);
volatile struct cpu_state *programs__cpu_states(const struct programs *programs);
const union slot *programs__slots(const struct programs *programs);
uint32_t programs__slot_count(const struct programs *programs);

/* Under --sched none it is kept only once the hook is attached. That returns whether it could be.
 */
struct activity_board *programs__activity_board(const struct programs *programs);
bool programs__hook_unrecorded_switches(struct programs *programs);

struct probe_programs programs__probes(const struct programs *programs);
int programs__sampler_fd(const struct programs *programs);

/* A descriptor to read from, for the caller to close. */
int programs__open_task_list(struct programs *programs, enum task_list list);

void programs__set_wait_listing(struct programs *programs, struct wait_listing listing);
void programs__set_new_targets(struct programs *programs, const struct new_targets *targets);
int programs__count_pipe_end(struct programs *programs, struct pipe_end_count *count);
int programs__wait_memories_fd(const struct programs *programs);

/* What weft's boot clock is ahead of the kernel's. Known once a task list has been read. */
int64_t programs__clock_offset(const struct programs *programs);

/* What no ring saw since recording began, such as runs of a program that the kernel skipped. */
struct unseen_counts {
	uint64_t lost[LOSS_KINDS];
	uint64_t omitted[OMISSION_KINDS];
};

struct unseen_counts programs__count_unseen(const struct programs *programs);
enum hook_way programs__hook_way(const struct programs *programs);
