/* The surveyor of a real recording: which surveys run, and when. */
#pragma once

#include "live/capture/programs.h"
#include "live/capture/sampling.h"
#include "live/capture/surveyor.h"
#include "model/state.h"

/* The caller keeps all that this points to. */
struct schedule_config {
	const struct capture_config *capture;
	struct programs *programs;
	struct sampling *sampling; /* or NULL */
	const struct state *state; /* has the processes whose metrics are read */
	uint32_t cpu_count;
	uint64_t start_ns;
	uint64_t open_call_ns; /* with a minimum duration, when a call is reported as open; or 0 */
	int64_t clock_offset_ns;
};

struct schedule;

/* NULL if out of memory. */
struct schedule *schedule__create(const struct schedule_config *config);

/* After the collector has stopped, and before it is destroyed. */
void schedule__destroy(struct schedule *schedule);

struct surveyor *schedule__surveyor(struct schedule *schedule);
