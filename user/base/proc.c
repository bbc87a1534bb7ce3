#include "base/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/io.h"
#include "base/rehearsal.h"
#include "base/util.h"

#define FIND_ATTEMPTS 16
#define DELETED " (deleted)"

static struct proc_path path_in(uint32_t tid, const char *entry)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%u/%s", tid, entry);
	return path;
}

/* Unlike most of the folder, statm needs no right and takes no lock. */
static bool has_memory(uint32_t tid)
{
	char size[2];

	return io__read_file(path_in(tid, "statm").text, size, sizeof(size)) > 0 && size[0] != '0';
}

uint32_t proc__live_thread(uint32_t pid)
{
	DIR *threads = has_memory(pid) ? NULL : opendir(path_in(pid, "task").text);
	const struct dirent *entry;
	uint32_t live = pid;

	if (!threads)
		return pid;
	while (live == pid && (entry = readdir(threads))) {
		uint32_t tid = (uint32_t)strtoul(entry->d_name, NULL, 10);

		if (tid && has_memory(tid))
			live = tid;
	}
	closedir(threads);
	return live;
}

/* Not task/TID, which has no map_files. */
struct proc_path proc__path(uint32_t pid, const char *entry)
{
	return path_in(proc__live_thread(pid), entry);
}

/*
 * No signal ends process_vm_readv's wait for the lock on the mappings, so a thread in it would keep
 * weft from exiting. The page map takes the same lock, in a wait that an exit does end.
 */
static void wait_for_mappings(uint32_t tid)
{
	char entry_and_nul[sizeof(uint64_t) + 1];

	io__read_file(path_in(tid, "pagemap").text, entry_and_nul, sizeof(entry_and_nul));
}

bool proc__read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = { bytes, size };
	struct iovec remote = { (void *)address, size };

	wait_for_mappings(tid);
	return process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

struct proc_path proc__fd_path(int fd)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

static int find_below(int root_fd, const char *path, int flags)
{
	struct open_how how = { .flags = (uint64_t)flags, .resolve = RESOLVE_IN_ROOT };
	int fd = -EAGAIN;

	/* The kernel gives up on a `..` if anything anywhere is renamed meanwhile. */
	for (int attempt = 0; fd == -EAGAIN && attempt < FIND_ATTEMPTS; attempt++) {
		fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
		if (fd < 0)
			fd = -errno;
	}
	return fd;
}

/* Closing asks the server too, and is left to the child's exit. */
static void rehearse_reading(int place, const char *path)
{
	struct stat file;
	char byte;

	(void)path;
	if (fstat(place, &file) || !(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
		return;
	io__read_all(open(proc__fd_path(place).text, O_RDONLY | O_NONBLOCK), &byte, 1);
}

static void rehearse_finding_below(int root_fd, const char *path)
{
	rehearse_reading(find_below(root_fd, path, O_PATH), path);
}

static void rehearse_finding(int unused, const char *path)
{
	(void)unused;
	rehearse_reading(open(path, O_PATH), path);
}

int proc__find(const char *root, const char *path, int flags)
{
	AUTO_CLOSE int root_fd = open(*root ? root : "/", O_PATH | O_CLOEXEC);
	int fd;

	if (root_fd < 0)
		return -errno;
	flags |= O_PATH | O_CLOEXEC;
	rehearsal__run(root, path, *root ? rehearse_finding_below : rehearse_finding, root_fd);
	if (*root)
		return find_below(root_fd, path, flags);
	fd = open(path, flags);
	return fd < 0 ? -errno : fd;
}

int proc__reopen(int place)
{
	int fd = open(proc__fd_path(place).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

int proc__open_found(int place, const char *root, const char *path)
{
	struct stat file;

	rehearsal__run(root, proc__path_inside(root, path), rehearse_reading, place);
	if (fstat(place, &file))
		return -errno;
	return S_ISREG(file.st_mode) ? proc__reopen(place) : -ENOEXEC;
}

const char *proc__path_inside(const char *root, const char *path)
{
	char prefix[PATH_MAX];
	ssize_t length = readlink(root, prefix, sizeof(prefix));

	if (length > 1 && strncmp(path, prefix, (size_t)length) == 0 && path[length] == '/')
		return path + length;
	return path;
}

void proc__drop_deleted_suffix(char *path)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		path[length - strlen(DELETED)] = '\0';
}
