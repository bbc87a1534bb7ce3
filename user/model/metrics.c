#include "model/metrics.h"

#include "base/clock.h"
#include "base/util.h"

enum form {
	LEVEL,
	PER_SECOND,
	SHARE_OF_TIME,
	SHARE_OF_CPU,
	LATENCY, /* of the operations counted by `per` */
};

static const struct formula {
	uint8_t group, value, form, per;
	const char *name, *unit;
} formulas[] = {
	{ METRICS_CPU, CPU_USER_NS, SHARE_OF_CPU, 0, "user", "%" },
	{ METRICS_CPU, CPU_SYSTEM_NS, SHARE_OF_CPU, 0, "system", "%" },
	{ METRICS_CPU, CPU_IOWAIT_NS, SHARE_OF_CPU, 0, "iowait", "%" },
	{ METRICS_CPU, CPU_IRQ_NS, SHARE_OF_CPU, 0, "irq", "%" },
	{ METRICS_CPU, CPU_STEAL_NS, SHARE_OF_CPU, 0, "steal", "%" },
	{ METRICS_MEMORY, MEMORY_USED, LEVEL, 0, "used", "B" },
	{ METRICS_MEMORY, MEMORY_CACHED, LEVEL, 0, "cached", "B" },
	{ METRICS_MEMORY, MEMORY_DIRTY, LEVEL, 0, "dirty", "B" },
	{ METRICS_PAGING, PAGING_MINOR_FAULTS, PER_SECOND, 0, "minor faults", "/s" },
	{ METRICS_PAGING, PAGING_MAJOR_FAULTS, PER_SECOND, 0, "major faults", "/s" },
	{ METRICS_PAGING, PAGING_IN_BYTES, PER_SECOND, 0, "in", "B/s" },
	{ METRICS_PAGING, PAGING_OUT_BYTES, PER_SECOND, 0, "out", "B/s" },
	{ METRICS_PAGING, PAGING_SWAP_IN_BYTES, PER_SECOND, 0, "swap in", "B/s" },
	{ METRICS_PAGING, PAGING_SWAP_OUT_BYTES, PER_SECOND, 0, "swap out", "B/s" },
	{ METRICS_DISK, DISK_READ_BYTES, PER_SECOND, 0, "read", "B/s" },
	{ METRICS_DISK, DISK_WRITE_BYTES, PER_SECOND, 0, "write", "B/s" },
	{ METRICS_DISK, DISK_READS, PER_SECOND, 0, "read IOPS", "/s" },
	{ METRICS_DISK, DISK_WRITES, PER_SECOND, 0, "write IOPS", "/s" },
	{ METRICS_DISK, DISK_READ_NS, LATENCY, DISK_READS, "read latency", "ms" },
	{ METRICS_DISK, DISK_WRITE_NS, LATENCY, DISK_WRITES, "write latency", "ms" },
	{ METRICS_DISK, DISK_BUSY_NS, SHARE_OF_TIME, 0, "util", "%" },
	{ METRICS_NETWORK, NETWORK_RX_BYTES, PER_SECOND, 0, "received", "B/s" },
	{ METRICS_NETWORK, NETWORK_TX_BYTES, PER_SECOND, 0, "sent", "B/s" },
	{ METRICS_PRESSURE, PRESSURE_SOME_NS, SHARE_OF_TIME, 0, "some", "%" },
	{ METRICS_PRESSURE, PRESSURE_FULL_NS, SHARE_OF_TIME, 0, "full", "%" },
	{ METRICS_TARGETS, TARGETS_RSS, LEVEL, 0, "RSS", "B" },
	{ METRICS_TARGETS, TARGETS_READ_BYTES, PER_SECOND, 0, "disk read", "B/s" },
	{ METRICS_TARGETS, TARGETS_WRITE_BYTES, PER_SECOND, 0, "disk write", "B/s" },
};

static double ratio(double part, uint64_t whole)
{
	return whole ? part / (double)whole : 0;
}

static double apply(const struct formula *formula, const struct metrics *metrics)
{
	double value = (double)metrics->values[formula->value];
	uint64_t interval = metrics->end_ns - metrics->begin_ns;

	switch (formula->form) {
	case PER_SECOND:
		return ratio(value * NS_PER_S, interval);
	case SHARE_OF_TIME:
		return MIN(ratio(value * 100, interval), 100);
	case SHARE_OF_CPU:
		return ratio(value * 100, metrics__cpu_total_ns(metrics->values));
	case LATENCY:
		return ratio(value / NS_PER_MS, metrics->values[formula->per]);
	default:
		return value;
	}
}

int metrics__gauges(const struct metrics *metrics, struct gauge gauges[MAX_GAUGES])
{
	int count = 0;

	for (const struct formula *formula = formulas; formula < formulas + ARRAY_SIZE(formulas);
	     formula++)
		if (formula->group == metrics->group)
			gauges[count++] = (struct gauge){ formula->name, formula->unit,
							  apply(formula, metrics) };
	return count;
}

void metrics__title(const struct metrics *metrics, char title[METRIC_DEVICE_SIZE + 16])
{
	static const char *const groups[METRIC_GROUPS] = { "CPU",     "Memory",	  "Paging", "Disk",
							   "Network", "Pressure", "Targets" };

	snprintf(title, METRIC_DEVICE_SIZE + 16, "%s%s%s", groups[metrics->group],
		 metrics->device[0] ? " " : "", metrics->device);
}
