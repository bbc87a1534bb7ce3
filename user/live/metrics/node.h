/* Reads the node's counters from /proc, and gives what changed since the last reading. */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/metrics.h"

/* Set `root` and zero the rest. */
struct node_reader {
	const char *root; /* of /proc and /sys: "" but in tests */
	struct buffer text;
	struct idmap devices;
	uint64_t round, last_ns;
	struct buffer *out;
	uint64_t now_ns;
};

/*
 * Appends a struct metrics for each group and device. The first reading gives none, and neither
 * does a device that has just appeared or whose counters went back.
 */
void node_reader__read(struct node_reader *reader, uint64_t now_ns, struct buffer *out);
void node_reader__free(struct node_reader *reader);
