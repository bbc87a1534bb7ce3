/* What the node's metrics come to over a stretch of time. */
#pragma once

#include "model/metrics.h"

#define MAX_PHASE_INTERFACES 12
#define MAX_PHASE_DISKS 32

/* A double is limited to this before it becomes a uint64_t, which could not hold much more. */
#define MAX_AMOUNT 1e19

struct node_usage {
	bool is_measured;
	double cpu_percent, disk_util_percent;
	uint64_t memory_used_bytes, disk_read_bytes, disk_write_bytes, minor_faults, major_faults;
	uint64_t rx_bytes, tx_bytes;
};

struct traffic {
	struct interface_usage {
		char name[METRIC_DEVICE_SIZE];
		uint64_t rx_bytes, tx_bytes;
	} interfaces[MAX_PHASE_INTERFACES]; /* until one with no name */
};

/* Readings so far. A zeroed struct has none. */
struct usage_sum {
	struct node_usage usage; /* but for its percentages */
	struct traffic traffic;
	double busy_cpu_ns, all_cpu_ns, measured_ns;
	struct disk_use {
		char name[METRIC_DEVICE_SIZE];
		double busy_ns;
	} disks[MAX_PHASE_DISKS]; /* until one with no name */
};

/* Takes `share` of the reading's amounts, and all of its levels. */
void usage_sum__add_reading(struct usage_sum *sum, const struct metrics *metrics, double share);
void usage_sum__add(struct usage_sum *sum, const struct usage_sum *later);
struct node_usage usage_sum__result(const struct usage_sum *sum);

/* Of all but the memory and the percentages. */
void node_usage__add_amounts(struct node_usage *sum, const struct node_usage *usage);
