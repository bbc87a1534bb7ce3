/* The text of /proc. Each line that is "--" starts the next reading. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "fuzz.h"
#include "live/metrics/node.h"
#include "symbols/process_maps.h"

static const char *const files[] = { "stat",	  "meminfo", "vmstat",
				     "diskstats", "net/dev", "pressure/cpu" };
static char root[] = "/tmp/weft-fuzz-XXXXXX";
static struct memory_file text;

static void remove_root(void)
{
	static const char *const folders[] = { "proc/net", "proc/pressure", "proc", "" };
	char path[128];

	for (size_t i = 0; i < ARRAY_SIZE(files) + ARRAY_SIZE(folders); i++) {
		if (i < ARRAY_SIZE(files))
			snprintf(path, sizeof(path), "%s/proc/%s", root, files[i]);
		else
			snprintf(path, sizeof(path), "%s/%s", root, folders[i - ARRAY_SIZE(files)]);
		remove(path);
	}
}

/* Every file is a link to the same text. */
static void make_root(void)
{
	AUTO_CLOSE int fd = mkdtemp(root) ? open(root, O_RDONLY) : -1;
	char path[64];

	text = memory_file__create("", 0);
	if (mkdirat(fd, "proc", 0700) || mkdirat(fd, "proc/net", 0700) ||
	    mkdirat(fd, "proc/pressure", 0700))
		abort();
	atexit(remove_root);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		snprintf(path, sizeof(path), "proc/%s", files[i]);
		if (symlinkat(text.path, fd, path))
			abort();
	}
}

static void read_node(const uint8_t *data, const uint8_t *end)
{
	struct node_reader reader = node_reader__create(root);
	AUTO_VECTOR struct metrics_vector readings = { 0 };
	struct gauge gauges[MAX_GAUGES];

	for (uint64_t round = 1; data < end && round < 4; round++) {
		const uint8_t *stop = memmem(data, (size_t)(end - data), "\n--", 3);
		size_t size = (size_t)((stop ? stop : end) - data);

		if (ftruncate(text.fd, 0) || pwrite(text.fd, data, size, 0) < 0)
			abort();
		node_reader__read(&reader, round * 1000, &readings);
		data = stop ? stop + 3 : end;
	}
	for (size_t i = 0; i < readings.count; i++)
		metrics__gauges(&readings.items[i], gauges);
	node_reader__free(&reader);
}

static int visit(void *context, const struct code_mapping *mapping)
{
	*(size_t *)context += strlen(mapping->path);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FCLOSE FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	size_t lengths = 0;

	if (!file)
		return 0;
	if (!text.fd)
		make_root();
	read_node(data, data + size);
	process_maps__parse(file, visit, &lengths);
	return 0;
}
