/* The thread that merges the rings' records with its own surveys and feeds the stitcher. */
#pragma once

#include "live/capture/programs.h"
#include "live/capture/rings.h"
#include "live/capture/sampling.h"

struct collector_config {
	const struct capture_config *capture;
	struct programs *programs;
	struct ring *rings;
	struct sampling *sampling; /* or NULL */
	uint32_t cpu_count;
	struct names *names;
	uint64_t start_ns;
	struct sink sink;
	int failure_fd; /* an eventfd to signal */
};

struct collector;

/* Switches recording on, and returns once the existing tasks are listed. */
int collector__start(const struct collector_config *config, struct collector **collector);
int collector__stop(struct collector *collector);
struct stitcher_totals collector__totals(struct collector *collector);
void collector__destroy(struct collector *collector);
