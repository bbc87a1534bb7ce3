/* A large host whose CPUs' slots are filled beforehand, for a real collector to read. */
#pragma once

#include "live/capture/collector.h"

/* A turn is three reads, a waking and a switch. */
#define RECORDS_PER_TURN 8
#define CALLS_PER_TURN 3

struct busy_host_shape {
	uint32_t cpus, threads;
	uint32_t records; /* a power of two, like `cpus` */
	uint32_t drain_threads;
	uint32_t files; /* that the threads read and wait for; with none, nothing is named */
};

struct busy_host {
	struct surveyor surveyor;
	struct busy_host_shape shape;
	struct collector_config config; /* without its sink and state */
	uint64_t random;
	uint64_t *ring_positions;
	uint64_t start_ns, start_cpu_ns; /* once the threads are known */
	uint64_t stitching_ns;		 /* the CPU time of that thread, by the end */
};

/* It aborts on failure, so that tests and the benchmark can both use it. */
struct busy_host *busy_host__create(struct busy_host_shape shape);
void busy_host__destroy(struct busy_host *host);

/* Collects every record. */
struct capture_totals busy_host__run(struct busy_host *host, const struct state *state,
				     struct sink sink);
