/* The node's counters, from a made-up /proc and /sys. */
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "live/metrics/node.h"
#include "unit.h"

static char root[] = "/tmp/weft-metrics-XXXXXX";

static void put(const char *name, const char *text)
{
	char path[PATH_MAX];
	AUTO_FCLOSE FILE *file = NULL;

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
}

/* One reading, as "device=value ..." for one value of one group. */
static const char *read_as_text(struct node_reader *reader, enum metric_group group, int value)
{
	AUTO_VECTOR struct metrics_vector out = { 0 };
	static char text[256];
	int length = 0;

	text[0] = '\0';
	node_reader__read(reader, reader->last_ns + 1000, &out);
	for (size_t i = 0; i < out.count; i++) {
		const struct metrics *metrics = &out.items[i];

		if (metrics->group == group)
			length += snprintf(text + length, sizeof(text) - (size_t)length, "%s=%llu ",
					   metrics->device,
					   (unsigned long long)metrics->values[value]);
	}
	return text;
}

static void put_disks(int sectors, const char *extra)
{
	static const char *const names[] = { "nvme0n1", "nvme0n1p1", "nvme0c0n1", "dm-0", "loop0" };
	char text[1024], *end = stpcpy(text, extra);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		end += snprintf(end, 128, " 259 %zu %s 1 0 8 1 2 0 %d 3 0 4 5\n", i, names[i],
				sectors);
	put("proc/diskstats", text);
}

static void whole_disks_count_once_through_resets_and_hotplug(void **state)
{
	CLEANUP(node_reader__free) struct node_reader reader = node_reader__create(root);

	(void)state;
	put("sys/block/nvme0n1/hidden", "0\n");
	put("sys/block/nvme0c0n1/hidden", "1\n");
	put("sys/block/dm-0/slaves/nvme0n1p1", "");
	put("sys/block/loop0/hidden", "0\n");
	put("sys/block/sda/hidden", "0\n");
	put_disks(1000, "");
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "");
	put_disks(1010, "8 0 sda 1 0 8 1 2 0 9000 3 0 4 5\n");
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "nvme0n1=5120 ");
	put_disks(2, "8 0 sda 1 0 8 1 2 0 9001 3 0 4 5\n");
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "sda=512 ");
	put_disks(4, "");
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "nvme0n1=1024 ");
	put_disks(4, "8 0 sda 1 0 8 1 2 0 99999 3 0 4 5\ngarbage\n");
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "nvme0n1=0 ");
}

static void put_multipath(int on_drive, int on_first_path, int on_second_path)
{
	const char *const names[] = { "nvme3c1n2", "nvme3n2", "nvme3c14n2" };
	const int writes[] = { on_first_path, on_drive, on_second_path };
	char text[512], *end = text;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		end += snprintf(end, 128, "259 %zu %s 0 0 0 0 %d 0 %d 0 0 %d 0\n", i, names[i],
				writes[i], writes[i], writes[i]);
	put("proc/diskstats", text);
	put("sys/block/nvme3n2/hidden", "0\n");
	put("sys/block/nvme3c1n2/hidden", "1\n");
	put("sys/block/nvme3c14n2/hidden", "1\n");
}

static void a_multipath_drive_without_counts_gets_those_of_its_paths(void **state)
{
	CLEANUP(node_reader__free) struct node_reader reader = node_reader__create(root);

	(void)state;
	put_multipath(0, 100, 100);
	read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES);
	put_multipath(0, 101, 103);
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "nvme3n2=2048 ");
	put_multipath(0, 106, 105);
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_BUSY_NS), "nvme3n2=5000000 ");
}

static void a_multipath_drive_with_counts_is_counted_once(void **state)
{
	CLEANUP(node_reader__free) struct node_reader reader = node_reader__create(root);

	(void)state;
	put_multipath(200, 100, 100);
	read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES);
	put_multipath(204, 101, 103);
	assert_string_equal(read_as_text(&reader, METRICS_DISK, DISK_WRITE_BYTES), "nvme3n2=2048 ");
}

static void interfaces_cpus_and_pressure(void **state)
{
	CLEANUP(node_reader__free) struct node_reader reader = node_reader__create(root);

	(void)state;
	put("proc/net/dev", "Inter-| Receive\n face |bytes\n  eth0:100 1 0 0 0 0 0 0 200 2\n");
	put("proc/stat", "cpu  10 0 10 10 9 0 0 0\ncpu7 10 0 10 10 9 0 0 0\nctxt 5\n");
	put("proc/pressure/io", "some avg10=0.00 total=10\nfull avg10=0.00 total=5\n");
	read_as_text(&reader, METRICS_NETWORK, NETWORK_TX_BYTES);
	put("proc/net/dev", "  eth0:12345678901 1 0 0 0 0 0 0 250 2\n");
	assert_string_equal(read_as_text(&reader, METRICS_NETWORK, NETWORK_TX_BYTES), "eth0=50 ");
	put("proc/stat", "cpu  12 1 10 10 8 0 0 0\ncpu7 11 0 10 10 8 0 0 0\n");
	assert_string_equal(read_as_text(&reader, METRICS_CPU, CPU_USER_NS),
			    "=30000000 7=10000000 ");
	put("proc/pressure/io", "some avg10=0.00 total=30\nfull avg10=0.00 total=8\n");
	assert_string_equal(read_as_text(&reader, METRICS_PRESSURE, PRESSURE_FULL_NS), "io=3000 ");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_disks_count_once_through_resets_and_hotplug),
		cmocka_unit_test(a_multipath_drive_without_counts_gets_those_of_its_paths),
		cmocka_unit_test(a_multipath_drive_with_counts_is_counted_once),
		cmocka_unit_test(interfaces_cpus_and_pressure),
	};
	int failed = !mkdtemp(root) || cmocka_run_group_tests(tests, NULL, NULL);

	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || failed;
}
