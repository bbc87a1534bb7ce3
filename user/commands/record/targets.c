#include "commands/record/targets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/io.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/util.h"
#include "base/vector.h"
#include "commands/record/old_cgroups.h"

#define TGID_FIELD "\nTgid:"

struct targets {
	int epoll_fd;
	struct int_vector fds;
	uint32_t live_pids;
	int cgroup_events; /* among fds, or -1 */
	int cgroup_folder; /* or -1 */
};

struct container_search {
	struct containers found;
	ino_t namespaces[MAX_CONTAINERS], own_namespace;
	bool has_other_tasks, is_over_limit;
};

static struct targets *create(void)
{
	struct targets *targets = calloc(1, sizeof(*targets));

	if (targets)
		*targets = (struct targets){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
					     .cgroup_events = -1,
					     .cgroup_folder = -1 };
	return targets;
}

/* Takes over `fd`. */
static int watch(struct targets *targets, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events };

	if (vector__append(&targets->fds, fd)) {
		close(fd);
		return log__out_of_memory();
	}
	if (epoll_ctl(targets->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return log__errno("cannot watch the target");
	return 0;
}

static int report_bad_pid(uint32_t pid, int error)
{
	char path[32], status[4096];
	unsigned long process = pid;
	const char *field;

	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	io__read_file(path, status, sizeof(status));
	field = strstr(status, TGID_FIELD);
	if (field)
		process = strtoul(field + strlen(TGID_FIELD), NULL, 10);
	if (error != ESRCH && process != pid)
		return log__fail(EINVAL, "-p: %u is a thread; give its process, %lu", pid, process);
	if (error == ESRCH || error == EINVAL || error == ENOENT)
		return log__fail(ESRCH, "-p: no such process: %u", pid);
	return log__fail(error, "-p: cannot watch process %u: %s", pid, strerror(error));
}

int targets__watch_pids(const uint32_t *pids, uint32_t count, struct targets **watched)
{
	struct targets *targets = *watched = create();
	int error = targets ? 0 : log__out_of_memory();

	for (uint32_t i = 0; i < count && !error; i++) {
		int fd = (int)syscall(SYS_pidfd_open, pids[i], 0);

		error = fd < 0 ? report_bad_pid(pids[i], errno)
			       : watch(targets, fd, EPOLLIN | EPOLLONESHOT);
		targets->live_pids++;
	}
	return error;
}

char *targets__cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	while (mounts && !root && (mount = getmntent(mounts)))
		if (strcmp(mount->mnt_type, "cgroup2") == 0)
			root = strdup(mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return root;
}

static long file_system_of(const char *path)
{
	struct statfs info;

	return statfs(path, &info) ? 0 : (long)info.f_type;
}

static int open_cgroup(const char *path)
{
	AUTO_FREE char *root = targets__cgroup_root();
	AUTO_FREE char *below_root = NULL;
	AUTO_FREE char *old = old_cgroups__find(path);
	int fd;

	if (old && (!root || file_system_of(path) == CGROUP_SUPER_MAGIC))
		return old_cgroups__refuse(old, root);
	if (!root)
		return log__fail(ENOENT, "--cgroup: the cgroup v2 file system is not mounted");
	if (asprintf(&below_root, "%s/%s", root, path) < 0) {
		below_root = NULL;
		return log__out_of_memory();
	}
	fd = open(file_system_of(path) == CGROUP2_SUPER_MAGIC ? path : below_root,
		  O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || (file_system_of(path) != CGROUP2_SUPER_MAGIC &&
		       file_system_of(below_root) != CGROUP2_SUPER_MAGIC)) {
		close_fd(&fd);
		if (old)
			return old_cgroups__refuse(old, root);
		return log__fail(ENOENT, "--cgroup: no such cgroup: %s (cgroup v2 is at %s)", path,
				 root);
	}
	return fd;
}

static bool is_populated(int events_fd)
{
	char text[256] = "";

	return pread(events_fd, text, sizeof(text) - 1, 0) > 0 && strstr(text, "populated 1");
}

int targets__watch_cgroup(const char *path, uint64_t *cgroup_id, struct targets **watched)
{
	AUTO_CLOSE int folder = open_cgroup(path);
	struct stat status;
	int events;

	if (folder < 0)
		return folder;
	if (fstat(folder, &status))
		return log__errno("--cgroup: cannot read %s", path);
	*cgroup_id = status.st_ino;
	*watched = create();
	if (!*watched)
		return log__out_of_memory();
	events = openat(folder, "cgroup.events", O_RDONLY | O_CLOEXEC);
	(*watched)->cgroup_folder = take_fd(&folder);
	if (events < 0 || !is_populated(events)) {
		close_fd(&events);
		return 0;
	}
	(*watched)->cgroup_events = events;
	return watch(*watched, events, EPOLLPRI);
}

int targets__fd(const struct targets *targets)
{
	return targets->epoll_fd;
}

bool targets__have_exited(struct targets *targets)
{
	struct epoll_event event;

	if (targets->cgroup_events >= 0)
		return !is_populated(targets->cgroup_events);
	while (targets->live_pids && epoll_wait(targets->epoll_fd, &event, 1, 0) == 1)
		targets->live_pids--;
	return targets->fds.count && !targets->live_pids;
}

static ino_t mount_namespace_of(uint32_t pid)
{
	struct stat space;

	return stat(proc__path(pid, "ns/mnt").text, &space) ? 0 : space.st_ino;
}

static void note_process(struct container_search *search, uint32_t pid)
{
	ino_t space = mount_namespace_of(pid);
	struct containers *found = &search->found;

	for (uint32_t i = 0; i < found->count; i++)
		if (search->namespaces[i] == space)
			return;
	if (!space || space == search->own_namespace) {
		search->has_other_tasks = true;
	} else if (found->count < MAX_CONTAINERS) {
		search->namespaces[found->count] = space;
		found->pids[found->count++] = pid;
	} else {
		search->is_over_limit = true;
	}
}

static void search_cgroup(struct container_search *search, const char *path)
{
	char inner[PATH_MAX], line[16];
	AUTO_FCLOSE FILE *processes = NULL;
	DIR *folder = opendir(path);
	const struct dirent *entry;

	snprintf(inner, sizeof(inner), "%s/cgroup.procs", path);
	processes = fopen(inner, "re");
	while (processes && fgets(line, sizeof(line), processes))
		note_process(search, (uint32_t)strtoul(line, NULL, 10));
	while (folder && (entry = readdir(folder)))
		if (entry->d_type == DT_DIR && entry->d_name[strspn(entry->d_name, ".")] &&
		    snprintf(inner, sizeof(inner), "%s/%s", path, entry->d_name) < PATH_MAX)
			search_cgroup(search, inner);
	if (folder)
		closedir(folder);
}

struct containers targets__containers(const struct targets *targets)
{
	struct container_search search = { .own_namespace =
						   mount_namespace_of((uint32_t)getpid()) };

	search_cgroup(&search, proc__fd_path(targets->cgroup_folder).text);
	if (search.is_over_limit)
		log__warn("--cgroup: files to probe are looked for in only the first %d containers",
			  MAX_CONTAINERS);
	search.found.hold_every_task = search.found.count && !search.has_other_tasks;
	return search.found;
}

void targets__destroy(struct targets *targets)
{
	if (!targets)
		return;
	vector__for_each (&targets->fds, fd)
		close(*fd);
	vector__free(&targets->fds);
	close_fd(&targets->epoll_fd);
	close_fd(&targets->cgroup_folder);
	free(targets);
}
