#include "symbols/process_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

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

/* The path stays in the line. */
static bool parse_line(char *line, struct code_mapping *mapping, bool *is_code)
{
	unsigned int major, minor;
	int path_at = 0;
	char rights[5];

	*mapping = (struct code_mapping){ 0 };
	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &mapping->size, rights, &mapping->file_offset, &major, &minor,
		   &mapping->inode, &path_at) != 7)
		return false;
	proc__drop_deleted_suffix(line + path_at);
	mapping->size -= mapping->start;
	mapping->path = line + path_at;
	mapping->device = MAPPED_DEVICE(major, minor);
	*is_code = strchr(rights, 'x');
	return true;
}

int process_maps__parse(FILE *file, int (*visit)(void *context, const struct code_mapping *mapping),
			void *context)
{
	AUTO_FREE char *line = NULL;
	struct code_mapping mapping;
	size_t capacity = 0;
	bool is_code;
	int result = 0;

	while (!result && getline(&line, &capacity, file) > 0)
		if (parse_line(line, &mapping, &is_code) && is_code)
			result = visit(context, &mapping);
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

static bool is_own_mapping_like(const void *start, const struct code_mapping *other)
{
	AUTO_FCLOSE FILE *maps = fopen("/proc/self/maps", "re");
	AUTO_FREE char *line = NULL;
	struct code_mapping own;
	size_t capacity = 0;
	bool is_code;

	while (maps && getline(&line, &capacity, maps) > 0)
		if (parse_line(line, &own, &is_code) && (uintptr_t)start - own.start < own.size)
			return own.inode == other->inode &&
			       (!other->device || own.device == other->device);
	return false;
}

/*
 * On overlayfs and btrfs, a mapping may have other numbers than stat gives for its file. So weft
 * maps a page, which it never touches, to see what that has.
 */
static bool maps_alike(int place, const char *root, const struct code_mapping *mapping)
{
	AUTO_CLOSE int fd = proc__open_found(place, root, mapping->path);
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
	bool is_alike = page != MAP_FAILED && is_own_mapping_like(page, mapping);

	if (page != MAP_FAILED)
		munmap(page, 1);
	return is_alike;
}

/*
 * The path may lead to another file by now, and a new file often reuses the old one's inode number.
 * So a file that changed after the mapping was made is refused.
 */
static int find_by_path(const char *root, bool is_own_root, const struct code_mapping *mapping)
{
	AUTO_CLOSE int fd = proc__find(root, proc__path_inside(root, mapping->path), 0);
	struct file_version file = file_version__of(fd);
	uint32_t device = MAPPED_DEVICE(major(file.device), minor(file.device));
	/* A time in the future is ignored: it comes from a file server whose clock is ahead. */
	bool is_newer = mapping->made_ns && file.touched_ns > mapping->made_ns &&
			file.touched_ns <= clock__now(CLOCK_REALTIME);

	if (fd < 0 || is_newer)
		return -ENOENT;
	if (file.inode == mapping->inode &&
	    (is_own_root || !mapping->device || device == mapping->device))
		return take_fd(&fd);
	return maps_alike(fd, root, mapping) ? take_fd(&fd) : -ENOENT;
}

int process_maps__find_below(const char *root, const struct code_mapping *mapping)
{
	return find_by_path(root, false, mapping);
}

int process_maps__find(uint32_t pid, const struct code_mapping *mapping)
{
	struct proc_path root = proc__path(pid, "root");
	char entry[48];
	int fd;

	snprintf(entry, sizeof(entry), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->start + mapping->size);
	fd = proc__find("", proc__path(pid, entry).text, 0);
	if (fd >= 0 &&
	    (file_version__of(fd).inode == mapping->inode || maps_alike(fd, root.text, mapping)))
		return fd;
	close_fd(&fd);
	fd = find_by_path(root.text, true, mapping);
	return fd >= 0 ? fd : process_maps__find_below("", mapping);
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
