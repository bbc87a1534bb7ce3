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

#define SECTOR_BYTES 512
#define MAX_FIELDS 16
#define READ_STEP (16 * KIB)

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
	return count > 2;
}

/* Partitions, and devices built on others, would count the same bytes again. */
static bool is_whole_disk(const struct node_reader *reader, const char *name)
{
	char path[PATH_MAX], hidden[4];
	int length = snprintf(path, sizeof(path) - 16, "%s/sys/block/", reader->root);

	if (!strncmp(name, "loop", 4) || !strncmp(name, "ram", 3) || !strncmp(name, "zram", 4))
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

	if (!device && (device = idmap__put_new(&reader->devices, key, sizeof(*device))))
		*device = (struct device){ .key = key,
					   .is_ignored = metrics->group == METRICS_DISK &&
							 !is_whole_disk(reader, name) };
	if (!device)
		return false;
	device->round = reader->round;
	for (int i = 0; i < METRIC_VALUES && metrics->group != METRICS_MEMORY; i++) {
		uint64_t total = metrics->values[i];

		/* A CPU's iowait is known to step back a little, which is no reset. */
		is_comparable &= total >= device->counters[i] || metrics->group == METRICS_CPU;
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
	buffer__append(reader->out, &metrics, sizeof(metrics));
}

static void read_cpus(struct node_reader *reader)
{
	uint64_t tick = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK), f[MAX_FIELDS];

	for (char *rest = read_text(reader, "stat"), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");

		if (strncmp(name, "cpu", 3) != 0 || !line)
			continue;
		/* user, nice, system, idle, iowait, irq, softirq, steal */
		parse_fields(line, f);
		report(reader,
		       (struct metrics){ .group = METRICS_CPU,
					 .values = { (f[0] + f[1]) * tick, f[2] * tick, f[4] * tick,
						     (f[5] + f[6]) * tick, f[7] * tick,
						     f[3] * tick } },
		       name + 3);
	}
}

static void read_memory(struct node_reader *reader)
{
	const char *text = read_text(reader, "meminfo");
	uint64_t total = value_of(text, "MemTotal:") * KIB;

	if (total)
		report(reader,
		       (struct metrics){
			       .group = METRICS_MEMORY,
			       .values = { total - MIN(total,
						       value_of(text, "MemAvailable:") * KIB),
					   (value_of(text, "Cached:") +
					    value_of(text, "Buffers:")) *
						   KIB,
					   value_of(text, "Dirty:") * KIB, total } },
		       "");
}

static void read_paging(struct node_reader *reader)
{
	const char *text = read_text(reader, "vmstat");
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), faults = value_of(text, "pgfault "),
		 major = value_of(text, "pgmajfault ");

	if (*text)
		report(reader,
		       (struct metrics){ .group = METRICS_PAGING,
					 .values = { faults - MIN(faults, major), major,
						     value_of(text, "pgpgin ") * KIB,
						     value_of(text, "pgpgout ") * KIB,
						     value_of(text, "pswpin ") * page,
						     value_of(text, "pswpout ") * page } },
		       "");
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

static void add_paths_to_drives(struct node_reader *reader, const struct buffer *paths)
{
	for (size_t i = 0; i < BUFFER_COUNT(paths, struct metrics); i++) {
		const struct metrics *path = &BUFFER_ITEMS(paths, struct metrics)[i];

		for (size_t j = 0; j < BUFFER_COUNT(reader->out, struct metrics); j++) {
			struct metrics *disk = &BUFFER_ITEMS(reader->out, struct metrics)[j];

			if (disk->group == METRICS_DISK && disk->end_ns == reader->now_ns &&
			    strcmp(disk->device, path->device) == 0)
				add_path_to_drive(reader, path, disk);
		}
	}
}

static struct metrics parse_disk(const char *text)
{
	uint64_t f[MAX_FIELDS];

	/* reads, merged, sectors, ms; the same for writes; in flight, ms busy */
	parse_fields(text, f);
	return (struct metrics){ .group = METRICS_DISK,
				 .values = { f[2] * SECTOR_BYTES, f[6] * SECTOR_BYTES, f[0], f[4],
					     f[3] * NS_PER_MS, f[7] * NS_PER_MS,
					     f[9] * NS_PER_MS } };
}

static void read_disks(struct node_reader *reader)
{
	CLEANUP(buffer__free) struct buffer paths = { 0 }; /* each under its drive's name */
	char name[64];

	for (char *rest = read_text(reader, "diskstats"), *line; (line = strsep(&rest, "\n"));) {
		struct metrics disk;
		int fields_at = 0;

		if (sscanf(line, "%*u %*u %63s %n", name, &fields_at) != 1)
			continue;
		disk = parse_disk(line + fields_at);
		if (!name_drive_of_path(name, disk.device, sizeof(disk.device)))
			report(reader, disk, name);
		else if (subtract_last(reader, &disk, name))
			buffer__append(&paths, &disk, sizeof(disk));
	}
	add_paths_to_drives(reader, &paths);
}

static void read_network(struct node_reader *reader)
{
	uint64_t f[MAX_FIELDS];

	for (char *rest = read_text(reader, "net/dev"), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, ":");

		if (!line)
			continue;
		parse_fields(line, f);
		report(reader,
		       (struct metrics){ .group = METRICS_NETWORK, .values = { f[0], f[8] } },
		       name + strspn(name, " "));
	}
}

static void read_pressure(struct node_reader *reader, const char *file)
{
	const char *some = strstr(read_text(reader, file), "total="),
		   *full = some ? strstr(some + 1, "total=") : NULL;

	if (some)
		report(reader,
		       (struct metrics){
			       .group = METRICS_PRESSURE,
			       .values = { value_of(some, "total=") * NS_PER_US,
					   full ? value_of(full, "total=") * NS_PER_US : 0 } },
		       basename(file));
}

static void forget_gone_devices(struct node_reader *reader)
{
	CLEANUP(buffer__free) struct buffer gone = { 0 };
	struct device *device;

	idmap__for_each (&reader->devices, device)
		if (device->round != reader->round)
			buffer__append(&gone, &device->key, sizeof(device->key));
	for (size_t i = 0; i < BUFFER_COUNT(&gone, uint64_t); i++)
		free(idmap__remove(&reader->devices, BUFFER_ITEMS(&gone, uint64_t)[i]));
}

/* The counters that move fastest come first, to be closest to a phase's boundary. */
void node_reader__read(struct node_reader *reader, uint64_t now_ns, struct buffer *out)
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
