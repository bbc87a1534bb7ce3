/*
 * The thread that reads the node's metrics, each interval and at once when a phase begins or ends.
 */
#pragma once

#include "live/capture/interleaver.h"

struct meter_config {
	uint64_t interval_ns;
	int64_t clock_offset_ns;
	int alerts_fd; /* the ring that tells of phases */
	struct interleaver *interleaver;
	uint32_t stream;
};

struct meter;

/* The first reading has been taken when this returns. */
int meter__start(const struct meter_config *config, struct meter **meter);

/* Takes over a list of struct watched_process. */
void meter__watch(struct meter *meter, struct buffer *processes);

/* Takes a last reading, and delivers it. Accepts NULL. */
void meter__destroy(struct meter *meter);
