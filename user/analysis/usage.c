#include "analysis/usage.h"

#include <string.h>

#include "base/util.h"

#define OTHER_INTERFACES "(others)"

static uint64_t share_of(uint64_t value, double share)
{
	return (uint64_t)MIN((double)value * share + 0.5, MAX_AMOUNT);
}

/* When the list is full, an interface that is idle makes way for one that is not. */
static void add_interface(struct traffic *traffic, const char *name, uint64_t rx_bytes,
			  uint64_t tx_bytes)
{
	struct interface_usage *slot = traffic->interfaces;
	struct interface_usage *last = slot + MAX_PHASE_INTERFACES - 1;

	while (slot < last && slot->name[0] && strcmp(slot->name, name) != 0)
		slot++;
	if (slot == last && !rx_bytes && !tx_bytes)
		return;
	if (slot == last && strcmp(name, OTHER_INTERFACES) != 0) {
		slot = traffic->interfaces;
		while (slot < last && (slot->rx_bytes || slot->tx_bytes))
			slot++;
	}
	snprintf(slot->name, sizeof(slot->name), "%s", slot == last ? OTHER_INTERFACES : name);
	slot->rx_bytes += rx_bytes;
	slot->tx_bytes += tx_bytes;
}

static void add_disk(struct usage_sum *sum, const char name[METRIC_DEVICE_SIZE], double busy_ns)
{
	struct disk_use *disk = sum->disks, *end = disk + MAX_PHASE_DISKS;

	while (disk < end && disk->name[0] && strcmp(disk->name, name) != 0)
		disk++;
	if (disk < end && busy_ns > 0) {
		memcpy(disk->name, name, sizeof(disk->name));
		disk->busy_ns += busy_ns;
	}
}

void usage_sum__add_reading(struct usage_sum *sum, const struct metrics *metrics, double share)
{
	struct node_usage *usage = &sum->usage;
	const uint64_t *values = metrics->values;

	usage->is_measured = true;
	if (metrics->group == METRICS_CPU) {
		uint64_t busy_ns = values[CPU_USER_NS] + values[CPU_SYSTEM_NS] + values[CPU_IRQ_NS];

		sum->busy_cpu_ns += (double)busy_ns * share;
		sum->all_cpu_ns += (double)metrics__cpu_total_ns(values) * share;
		sum->measured_ns += (double)(metrics->end_ns - metrics->begin_ns) * share;
	} else if (metrics->group == METRICS_MEMORY) {
		usage->memory_used_bytes = MAX(usage->memory_used_bytes, values[MEMORY_USED]);
	} else if (metrics->group == METRICS_PAGING) {
		usage->minor_faults += share_of(values[PAGING_MINOR_FAULTS], share);
		usage->major_faults += share_of(values[PAGING_MAJOR_FAULTS], share);
	} else if (metrics->group == METRICS_DISK) {
		usage->disk_read_bytes += share_of(values[DISK_READ_BYTES], share);
		usage->disk_write_bytes += share_of(values[DISK_WRITE_BYTES], share);
		add_disk(sum, metrics->device, (double)values[DISK_BUSY_NS] * share);
	} else if (metrics->group == METRICS_NETWORK) {
		uint64_t received = share_of(values[NETWORK_RX_BYTES], share);
		uint64_t sent = share_of(values[NETWORK_TX_BYTES], share);

		usage->rx_bytes += received;
		usage->tx_bytes += sent;
		add_interface(&sum->traffic, metrics->device, received, sent);
	}
}

void node_usage__add_amounts(struct node_usage *sum, const struct node_usage *usage)
{
	sum->is_measured |= usage->is_measured;
	sum->disk_read_bytes += usage->disk_read_bytes;
	sum->disk_write_bytes += usage->disk_write_bytes;
	sum->minor_faults += usage->minor_faults;
	sum->major_faults += usage->major_faults;
	sum->rx_bytes += usage->rx_bytes;
	sum->tx_bytes += usage->tx_bytes;
}

void usage_sum__add(struct usage_sum *sum, const struct usage_sum *later)
{
	const struct interface_usage *interfaces = later->traffic.interfaces;

	node_usage__add_amounts(&sum->usage, &later->usage);
	sum->usage.memory_used_bytes =
		MAX(sum->usage.memory_used_bytes, later->usage.memory_used_bytes);
	sum->busy_cpu_ns += later->busy_cpu_ns;
	sum->all_cpu_ns += later->all_cpu_ns;
	sum->measured_ns += later->measured_ns;
	for (int i = 0; i < MAX_PHASE_DISKS && later->disks[i].name[0]; i++)
		add_disk(sum, later->disks[i].name, later->disks[i].busy_ns);
	for (int i = 0; i < MAX_PHASE_INTERFACES && interfaces[i].name[0]; i++)
		add_interface(&sum->traffic, interfaces[i].name, interfaces[i].rx_bytes,
			      interfaces[i].tx_bytes);
}

struct node_usage usage_sum__result(const struct usage_sum *sum)
{
	struct node_usage usage = sum->usage;
	double busiest_ns = 0;

	for (int i = 0; i < MAX_PHASE_DISKS; i++)
		busiest_ns = MAX(busiest_ns, sum->disks[i].busy_ns);
	if (sum->all_cpu_ns > 0)
		usage.cpu_percent = 100 * sum->busy_cpu_ns / sum->all_cpu_ns;
	if (sum->measured_ns > 0)
		usage.disk_util_percent = MIN(100 * busiest_ns / sum->measured_ns, 100);
	return usage;
}
