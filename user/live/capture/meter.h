/*
 * The thread that reads the node's metrics, each interval and at once when a phase begins or ends.
 */
#pragma once

#include "live/capture/interleaver.h"
#include "live/metrics/processes.h"

struct meter_config {
	uint64_t interval_ns;
	int64_t clock_offset_ns;
	int alerts_fd; /* the ring that tells of phases */
	struct activity_board *activity_board;
	uint32_t cpu_count;
	struct interleaver *interleaver;
	uint32_t stream;
};

struct meter;

/* The first reading has been taken when this returns. */
int meter__start(const struct meter_config *config, struct meter **meter);

/* Takes over the list, and leaves it empty. */
void meter__watch(struct meter *meter, struct watch_list *processes);

/* Takes a last reading, and delivers it. Accepts NULL. */
void meter__destroy(struct meter *meter);
