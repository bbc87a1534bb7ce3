/* How much went on at once, over time, in a fixed number of buckets that widen as needed. */
#pragma once

#include "analysis/path/graph.h"

#define PARALLELISM_BUCKETS 1024

enum busy_kind {
	BUSY_CPUS,
	BUSY_BUILD_STEPS,
	BUSY_KINDS,
};

struct parallelism {
	uint64_t start_ns;
	uint32_t width_shift;
	uint64_t busy_ns[BUSY_KINDS][PARALLELISM_BUCKETS];
};

void parallelism__add(struct parallelism *parallelism, enum busy_kind kind, struct time_range busy);

/* How many were busy on average, from this time to the next point's. */
struct parallelism_point {
	uint64_t start_ns;
	double busy[BUSY_KINDS];
};

void parallelism__sample(const struct parallelism *parallelism, struct time_range range,
			 struct parallelism_point *points, size_t count);
