/* The node's metrics. These numbers are stored in traces: add to them, never renumber. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define METRIC_VALUES 8
#define METRIC_DEVICE_SIZE 32

enum metric_group {
	METRICS_CPU, /* the device is the CPU's number, or empty for the total */
	METRICS_MEMORY,
	METRICS_PAGING,
	METRICS_DISK,
	METRICS_NETWORK,
	METRICS_PRESSURE, /* the device is cpu, io or memory */
	METRICS_TARGETS,
	METRIC_GROUPS,
};

/* Memory's values and TARGETS_RSS are levels. All others are what happened in the interval. */
enum {
	CPU_USER_NS,
	CPU_SYSTEM_NS,
	CPU_IOWAIT_NS,
	CPU_IRQ_NS,
	CPU_STEAL_NS,
	CPU_IDLE_NS
};
enum {
	MEMORY_USED,
	MEMORY_CACHED,
	MEMORY_DIRTY,
	MEMORY_TOTAL
};
enum {
	PAGING_MINOR_FAULTS,
	PAGING_MAJOR_FAULTS,
	PAGING_IN_BYTES,
	PAGING_OUT_BYTES,
	PAGING_SWAP_IN_BYTES,
	PAGING_SWAP_OUT_BYTES
};
enum {
	DISK_READ_BYTES,
	DISK_WRITE_BYTES,
	DISK_READS,
	DISK_WRITES,
	DISK_READ_NS,
	DISK_WRITE_NS,
	DISK_BUSY_NS
};
enum {
	NETWORK_RX_BYTES,
	NETWORK_TX_BYTES
};
enum {
	PRESSURE_SOME_NS,
	PRESSURE_FULL_NS
};
enum {
	TARGETS_RSS,
	TARGETS_READ_BYTES,
	TARGETS_WRITE_BYTES
};

struct metrics {
	uint64_t begin_ns, end_ns;
	uint8_t group;
	bool at_boundary; /* it was taken because a phase had just begun or ended */
	char device[METRIC_DEVICE_SIZE];
	uint64_t values[METRIC_VALUES];
};

static inline bool metrics__is_level(enum metric_group group, int value)
{
	return group == METRICS_MEMORY || (group == METRICS_TARGETS && value == TARGETS_RSS);
}

#define MAX_GAUGES 8

/* A value as people read it: a rate, a share or a level. */
struct gauge {
	const char *name, *unit;
	double value;
};

/* Returns how many there are, which depends only on the group. */
int metrics__gauges(const struct metrics *metrics, struct gauge gauges[MAX_GAUGES]);

static inline uint64_t metrics__cpu_total_ns(const uint64_t *values)
{
	return values[CPU_USER_NS] + values[CPU_SYSTEM_NS] + values[CPU_IOWAIT_NS] +
	       values[CPU_IRQ_NS] + values[CPU_STEAL_NS] + values[CPU_IDLE_NS];
}

/* Such as "Disk vda". */
void metrics__title(const struct metrics *metrics, char title[METRIC_DEVICE_SIZE + 16]);
