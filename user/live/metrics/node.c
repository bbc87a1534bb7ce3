#include "live/metrics/node.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/text.h"
#include "base/util.h"
#include "base/vector.h"

#define SECTOR_BYTES 512
#define MAX_FIELDS 16
#define READ_STEP (16 * KIB)

/* The columns of a CPU's line in /proc/stat. */
enum {
	STAT_USER,
	STAT_NICE,
	STAT_SYSTEM,
	STAT_IDLE,
	STAT_IOWAIT,
	STAT_IRQ,
	STAT_SOFTIRQ,
	STAT_STEAL,
};

/* The columns of /proc/diskstats that follow the name. */
enum {
	DISKSTATS_READS,
	DISKSTATS_READS_MERGED,
	DISKSTATS_READ_SECTORS,
	DISKSTATS_READ_MS,
	DISKSTATS_WRITES,
	DISKSTATS_WRITES_MERGED,
	DISKSTATS_WRITE_SECTORS,
	DISKSTATS_WRITE_MS,
	DISKSTATS_IN_FLIGHT,
	DISKSTATS_BUSY_MS,
};

/* Of the columns of /proc/net/dev that follow the name. */
enum {
	NETDEV_RX_BYTES = 0,
	NETDEV_TX_BYTES = 8,
};

struct device {
	uint64_t key, round;
	bool is_ignored;
	uint64_t counters[METRIC_VALUES];
};

/* Gives the file's text, which is empty if it cannot be read. */
static char *read_text(struct node_reader *reader, const char *name)
{
	static char nothing[1];
	AUTO_CLOSE int fd = -1;
	char path[PATH_MAX], *space;
	ssize_t got;

	snprintf(path, sizeof(path), "%s/proc/%s", reader->root, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	for (reader->text.size = 0; (space = buffer__reserve(&reader->text, READ_STEP + 1));
	     reader->text.size += (size_t)got) {
		got = fd < 0 ? 0 : read(fd, space, READ_STEP);
		if (got <= 0) {
			*space = '\0';
			return (char *)reader->text.data;
		}
	}
	return nothing;
}

static void parse_fields(const char *text, uint64_t fields[MAX_FIELDS])
{
	for (int i = 0; i < MAX_FIELDS; i++)
		fields[i] = strtoull(text, (char **)&text, 10);
}

/* The number after `key` at the start of a line, or 0. */
static uint64_t value_of(const char *text, const char *key)
{
	for (const char *at = text; (at = strstr(at, key)); at++)
		if (at == text || at[-1] == '\n')
			return strtoull(at + strlen(key), NULL, 10);
	return 0;
}

static bool has_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	/* Every folder has . and .. */
	return count > 2;
}

/* Partitions, and devices built on others, would count the same bytes again. */
static bool is_whole_disk(const struct node_reader *reader, const char *name)
{
	char path[PATH_MAX], hidden[4];
	int length = snprintf(path, sizeof(path) - 16, "%s/sys/block/", reader->root);

	if (text__starts_with(name, "loop") || text__starts_with(name, "ram") ||
	    text__starts_with(name, "zram"))
		return false;
	for (const char *c = name; *c && length < PATH_MAX - 16; c++)
		path[length++] = (char)(*c == '/' ? '!' : *c);
	path[length] = '\0';
	if (access(path, F_OK))
		return false;
	snprintf(path + length, 16, "/hidden");
	io__read_file(path, hidden, sizeof(hidden));
	snprintf(path + length, 16, "/slaves");
	return hidden[0] != '1' && !has_entries(path);
}

static uint64_t key_of(enum metric_group group, const char *name)
{
	return hash__bytes(name, strlen(name)) * METRIC_GROUPS + group;
}

/* Turns totals into changes. Returns false if there is no earlier total to compare with. */
static bool subtract_last(struct node_reader *reader, struct metrics *metrics, const char *name)
{
	uint64_t key = key_of(metrics->group, name);
	struct device *device = idmap__get(&reader->devices, key);
	bool is_comparable = device;

	if (!device) {
		device = idmap__put_new(&reader->devices, key, sizeof(*device));
		if (!device)
			return false;
		device->key = key;
		device->is_ignored = metrics->group == METRICS_DISK && !is_whole_disk(reader, name);
	}
	device->round = reader->round;
	for (int i = 0; i < METRIC_VALUES && metrics->group != METRICS_MEMORY; i++) {
		uint64_t total = metrics->values[i];

		/* A CPU's iowait is known to step back a little, which is no reset. */
		if (total < device->counters[i] && metrics->group != METRICS_CPU)
			is_comparable = false;
		metrics->values[i] -= MIN(total, device->counters[i]);
		device->counters[i] = total;
	}
	return is_comparable;
}

static const struct device *find_device(const struct node_reader *reader, enum metric_group group,
					const char *name)
{
	return idmap__get(&reader->devices, key_of(group, name));
}

static void report(struct node_reader *reader, struct metrics metrics, const char *name)
{
	if (!subtract_last(reader, &metrics, name) ||
	    find_device(reader, metrics.group, name)->is_ignored)
		return;
	metrics.begin_ns = reader->last_ns;
	metrics.end_ns = reader->now_ns;
	text__clean_into(metrics.device, sizeof(metrics.device), name);
	vector__append(reader->out, metrics);
}

static struct metrics parse_cpu(const char *text, uint64_t tick_ns)
{
	struct metrics cpu = { .group = METRICS_CPU };
	uint64_t ticks[MAX_FIELDS];

	parse_fields(text, ticks);
	cpu.values[CPU_USER_NS] = (ticks[STAT_USER] + ticks[STAT_NICE]) * tick_ns;
	cpu.values[CPU_SYSTEM_NS] = ticks[STAT_SYSTEM] * tick_ns;
	cpu.values[CPU_IOWAIT_NS] = ticks[STAT_IOWAIT] * tick_ns;
	cpu.values[CPU_IRQ_NS] = (ticks[STAT_IRQ] + ticks[STAT_SOFTIRQ]) * tick_ns;
	cpu.values[CPU_STEAL_NS] = ticks[STAT_STEAL] * tick_ns;
	cpu.values[CPU_IDLE_NS] = ticks[STAT_IDLE] * tick_ns;
	return cpu;
}

static void read_cpus(struct node_reader *reader)
{
	uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);

	for (char *rest = read_text(reader, "stat"), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");

		if (line && text__starts_with(name, "cpu"))
			report(reader, parse_cpu(line, tick_ns), name + strlen("cpu"));
	}
}

static void read_memory(struct node_reader *reader)
{
	const char *text = read_text(reader, "meminfo");
	uint64_t total = value_of(text, "MemTotal:") * KIB;
	uint64_t available = value_of(text, "MemAvailable:") * KIB;
	struct metrics memory = { .group = METRICS_MEMORY };

	if (!total)
		return;
	memory.values[MEMORY_USED] = total - MIN(total, available);
	memory.values[MEMORY_CACHED] =
		(value_of(text, "Cached:") + value_of(text, "Buffers:")) * KIB;
	memory.values[MEMORY_DIRTY] = value_of(text, "Dirty:") * KIB;
	memory.values[MEMORY_TOTAL] = total;
	report(reader, memory, "");
}

static void read_paging(struct node_reader *reader)
{
	const char *text = read_text(reader, "vmstat");
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t faults = value_of(text, "pgfault ");
	uint64_t major = value_of(text, "pgmajfault ");
	struct metrics paging = { .group = METRICS_PAGING };

	if (!*text)
		return;
	paging.values[PAGING_MINOR_FAULTS] = faults - MIN(faults, major);
	paging.values[PAGING_MAJOR_FAULTS] = major;
	paging.values[PAGING_IN_BYTES] = value_of(text, "pgpgin ") * KIB;
	paging.values[PAGING_OUT_BYTES] = value_of(text, "pgpgout ") * KIB;
	paging.values[PAGING_SWAP_IN_BYTES] = value_of(text, "pswpin ") * page;
	paging.values[PAGING_SWAP_OUT_BYTES] = value_of(text, "pswpout ") * page;
	report(reader, paging, "");
}

/* The paths to the multipath drive nvme0n1 are hidden disks, such as nvme0c2n1. */
static bool name_drive_of_path(const char *name, char *drive, size_t size)
{
	int controller_at = 0, namespace_at = 0;

	sscanf(name, "nvme%*[0-9]%nc%*[0-9]%n", &controller_at, &namespace_at);
	if (!namespace_at)
		return false;
	snprintf(drive, size, "%.*s%s", controller_at, name, name + namespace_at);
	return true;
}

/* Before 6.2 (d4d957b53d91) only the paths have counts. Since then the drive has them too. */
static void add_path_to_drive(const struct node_reader *reader, const struct metrics *path,
			      struct metrics *drive)
{
	const struct device *own = find_device(reader, METRICS_DISK, drive->device);

	if (!own || own->counters[DISK_READS] || own->counters[DISK_WRITES])
		return;
	for (int i = 0; i < METRIC_VALUES; i++) {
		/* Paths can be busy at the same time. */
		if (i == DISK_BUSY_NS)
			drive->values[i] = MAX(drive->values[i], path->values[i]);
		else
			drive->values[i] += path->values[i];
	}
}

static void add_paths_to_drives(struct node_reader *reader, const struct metrics_vector *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		const struct metrics *path = &paths->items[i];

		for (size_t j = 0; j < reader->out->count; j++) {
			struct metrics *disk = &reader->out->items[j];

			if (disk->group == METRICS_DISK && disk->end_ns == reader->now_ns &&
			    strcmp(disk->device, path->device) == 0)
				add_path_to_drive(reader, path, disk);
		}
	}
}

static struct metrics parse_disk(const char *text)
{
	struct metrics disk = { .group = METRICS_DISK };
	uint64_t fields[MAX_FIELDS];

	parse_fields(text, fields);
	disk.values[DISK_READ_BYTES] = fields[DISKSTATS_READ_SECTORS] * SECTOR_BYTES;
	disk.values[DISK_WRITE_BYTES] = fields[DISKSTATS_WRITE_SECTORS] * SECTOR_BYTES;
	disk.values[DISK_READS] = fields[DISKSTATS_READS];
	disk.values[DISK_WRITES] = fields[DISKSTATS_WRITES];
	disk.values[DISK_READ_NS] = fields[DISKSTATS_READ_MS] * NS_PER_MS;
	disk.values[DISK_WRITE_NS] = fields[DISKSTATS_WRITE_MS] * NS_PER_MS;
	disk.values[DISK_BUSY_NS] = fields[DISKSTATS_BUSY_MS] * NS_PER_MS;
	return disk;
}

static void read_disks(struct node_reader *reader)
{
	AUTO_VECTOR struct metrics_vector paths = { 0 }; /* each under its drive's name */
	char name[64];

	for (char *rest = read_text(reader, "diskstats"), *line; (line = strsep(&rest, "\n"));) {
		struct metrics disk;
		int fields_at = 0;

		if (sscanf(line, "%*u %*u %63s %n", name, &fields_at) != 1)
			continue;
		disk = parse_disk(line + fields_at);
		if (!name_drive_of_path(name, disk.device, sizeof(disk.device)))
			report(reader, disk, name);
		else if (subtract_last(reader, &disk, name) && !vector__reserve(&paths, 1))
			paths.items[paths.count++] = disk;
	}
	add_paths_to_drives(reader, &paths);
}

static void read_network(struct node_reader *reader)
{
	for (char *rest = read_text(reader, "net/dev"), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, ":");
		struct metrics network = { .group = METRICS_NETWORK };
		uint64_t fields[MAX_FIELDS];

		if (!line)
			continue;
		parse_fields(line, fields);
		network.values[NETWORK_RX_BYTES] = fields[NETDEV_RX_BYTES];
		network.values[NETWORK_TX_BYTES] = fields[NETDEV_TX_BYTES];
		report(reader, network, name + strspn(name, " "));
	}
}

static void read_pressure(struct node_reader *reader, const char *file)
{
	const char *some = strstr(read_text(reader, file), "total=");
	const char *full = some ? strstr(some + 1, "total=") : NULL;
	struct metrics pressure = { .group = METRICS_PRESSURE };

	if (!some)
		return;
	pressure.values[PRESSURE_SOME_NS] = value_of(some, "total=") * NS_PER_US;
	if (full)
		pressure.values[PRESSURE_FULL_NS] = value_of(full, "total=") * NS_PER_US;
	report(reader, pressure, basename(file));
}

static void forget_gone_devices(struct node_reader *reader)
{
	AUTO_VECTOR struct u64_vector gone = { 0 };
	struct device *device;

	idmap__for_each (&reader->devices, device)
		if (device->round != reader->round)
			vector__append(&gone, device->key);
	vector__for_each (&gone, key)
		free(idmap__remove(&reader->devices, *key));
}

struct node_reader node_reader__create(const char *root)
{
	return (struct node_reader){ .root = root };
}

/* The counters that move fastest come first, to be closest to a phase's boundary. */
void node_reader__read(struct node_reader *reader, uint64_t now_ns, struct metrics_vector *out)
{
	reader->round++;
	reader->now_ns = now_ns;
	reader->out = out;
	read_paging(reader);
	read_network(reader);
	read_disks(reader);
	read_memory(reader);
	read_cpus(reader);
	read_pressure(reader, "pressure/cpu");
	read_pressure(reader, "pressure/io");
	read_pressure(reader, "pressure/memory");
	forget_gone_devices(reader);
	reader->last_ns = now_ns;
}

void node_reader__free(struct node_reader *reader)
{
	buffer__free(&reader->text);
	idmap__clear(&reader->devices, free);
}
