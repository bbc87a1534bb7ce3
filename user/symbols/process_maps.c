#include "symbols/process_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/buffer.h"
#include "base/errand.h"
#include "base/io.h"
#include "base/proc.h"
#include "base/util.h"
#include "symbols/file_version.h"

#define READ_STEP (64 * KIB)

struct maps_reading {
	uint32_t pid;
	int error;
	struct buffer text;
};

int process_maps__parse(FILE *file, int (*visit)(void *context, const struct code_mapping *mapping),
			void *context)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	char rights[5];
	int result = 0;

	while (!result && getline(&line, &capacity, file) > 0) {
		struct code_mapping mapping = { 0 };
		int path_at = 0;

		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping.start, &mapping.size, rights, &mapping.file_offset,
			   &mapping.inode, &path_at) != 5 ||
		    !strchr(rights, 'x'))
			continue;
		proc__drop_deleted_suffix(line + path_at);
		mapping.size -= mapping.start;
		mapping.path = line + path_at;
		result = visit(context, &mapping);
	}
	return result;
}

static void read_maps(void *data)
{
	struct maps_reading *reading = data;
	AUTO_CLOSE int fd = open(proc__path(reading->pid, "maps").text, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -errno : (ssize_t)READ_STEP;

	while (got == READ_STEP) {
		void *space = buffer__reserve(&reading->text, READ_STEP);

		got = space ? io__read_all(fd, space, READ_STEP) : -ENOMEM;
		reading->text.size += (size_t)MAX(got, 0);
	}
	reading->error = (int)MIN(got, 0);
}

static void discard_maps(void *data)
{
	buffer__free(&((struct maps_reading *)data)->text);
}

int process_maps__visit(uint32_t pid,
			int (*visit)(void *context, const struct code_mapping *mapping),
			void *context)
{
	static const struct errand_kind kind = { read_maps, discard_maps, FILE_PATIENCE_NS };
	CLEANUP(discard_maps) struct maps_reading reading = { .pid = pid };
	AUTO_FCLOSE FILE *file = NULL;

	if (errand__run(&kind, pid, &reading, sizeof(reading)) != ERRAND_DONE)
		return -ETIMEDOUT;
	if (reading.error || !reading.text.size)
		return reading.error;
	file = fmemopen(reading.text.data, reading.text.size, "r");
	return file ? process_maps__parse(file, visit, context) : -errno;
}

/*
 * The path may lead to another file by now, and a new file often reuses the old one's inode number.
 * So a file that changed after the mapping was made is refused.
 */
static int find_by_path(const char *root, const struct code_mapping *mapping)
{
	AUTO_CLOSE int fd = proc__find(root, proc__path_inside(root, mapping->path), 0);
	struct file_version file = file_version__of(fd);
	/* A time in the future is ignored: it comes from a file server whose clock is ahead. */
	bool is_newer = mapping->made_ns && file.touched_ns > mapping->made_ns &&
			file.touched_ns <= clock__now(CLOCK_REALTIME);

	return file.inode == mapping->inode && !is_newer ? take_fd(&fd) : -ENOENT;
}

int process_maps__find(uint32_t pid, const struct code_mapping *mapping)
{
	char entry[48];
	int fd;

	snprintf(entry, sizeof(entry), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->start + mapping->size);
	fd = proc__find("", proc__path(pid, entry).text, 0);
	if (file_version__of(fd).inode == mapping->inode)
		return fd;
	close_fd(&fd);
	fd = find_by_path(proc__path(pid, "root").text, mapping);
	return fd >= 0 ? fd : find_by_path("", mapping);
}

int process_maps__open(uint32_t pid, const struct code_mapping *mapping, struct binary **binary)
{
	AUTO_CLOSE int fd = process_maps__find(pid, mapping);

	if (fd < 0)
		return fd;
	return binary__open(proc__fd_path(fd).text, mapping->path, proc__path(pid, "root").text,
			    binary);
}

int process_maps__open_executable(uint32_t pid, struct binary **binary)
{
	struct proc_path link = proc__path(pid, "exe");
	char path[PATH_MAX] = "";

	if (readlink(link.text, path, sizeof(path) - 1) < 0)
		return -errno;
	proc__drop_deleted_suffix(path);
	return binary__open(link.text, path, proc__path(pid, "root").text, binary);
}

const char *process_maps__explain(int error)
{
	if (error == -ETIMEDOUT)
		return "it is stuck, with its mappings locked";
	if (error == -EACCES || error == -EPERM)
		return "another user's process takes root, or CAP_SYS_PTRACE and "
		       "CAP_DAC_READ_SEARCH";
	return error == -ENOENT ? "no such process" : strerror(-error);
}
