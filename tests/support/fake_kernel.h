/* A random machine that makes records as the BPF programs do, and knows the truth behind them. */
#pragma once

#include "live/stitch/stitcher.h"

#define FAKE_CPUS 4
#define FAKE_START_TS 1000000

struct fake_options {
	uint64_t seed;
	unsigned int steps;
	bool lossy;
	bool hides_switches;
	uint64_t min_duration_ns;
};

struct fake_truth {
	uint64_t syscalls; /* that should be recorded or counted as lost */
	uint64_t threads;
	uint64_t hidden_switches;
	uint64_t call_digest; /* the sum of fake_call_digest over all calls */
	size_t left_in_stitcher;
	struct capture_totals totals;
};

static inline uint64_t fake_call_digest(uint32_t tid, uint64_t thread_start)
{
	return (tid * 0x9e3779b97f4a7c15ULL) ^ (thread_start * 0xbf58476d1ce4e5b9ULL);
}

/* Runs it through a stitcher into `sink`. Every task has exited by the end. */
struct fake_truth fake_kernel__run(const struct fake_options *options, struct names *names,
				   struct sink sink);
