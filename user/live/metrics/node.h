/* Reads the node's counters from /proc, and gives what changed since the last reading. */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "base/vector.h"
#include "model/metrics.h"

DEFINE_VECTOR(metrics_vector, struct metrics);

struct node_reader {
	const char *root;
	struct buffer text;
	struct idmap devices;
	uint64_t round, last_ns;
	struct metrics_vector *out;
	uint64_t now_ns;
};

/* `root` is the folder that holds proc and sys: "" except in tests. The caller keeps it. */
struct node_reader node_reader__create(const char *root);

/*
 * Appends a struct metrics for each group and device. The first reading gives none, and neither
 * does a device that has just appeared or whose counters went back.
 */
void node_reader__read(struct node_reader *reader, uint64_t now_ns, struct metrics_vector *out);
void node_reader__free(struct node_reader *reader);
