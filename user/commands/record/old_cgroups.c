#include "commands/record/old_cgroups.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/log.h"
#include "base/util.h"
#include "live/capture/config.h"

#define LIST_PROCESSES "find %s -name cgroup.procs -exec cat {} +"
#define REFUSAL "--cgroup: %s is a version 1 cgroup, which weft cannot follow"

struct shell_word {
	char text[4 * PATH_MAX + 3];
};

static struct shell_word quote(const char *path)
{
	struct shell_word word = { "'" };
	char *end = word.text + 1;

	for (size_t i = 0; path[i] && i < PATH_MAX; i++) {
		if (path[i] == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = path[i];
	}
	*end = '\'';
	return word;
}

static bool is_old_cgroup(const char *path)
{
	struct statfs info;

	return statfs(path, &info) == 0 && info.f_type == CGROUP_SUPER_MAGIC;
}

char *old_cgroups__find(const char *path)
{
	const struct mntent *mount;
	char *found = NULL, folder[PATH_MAX];
	FILE *mounts;

	if (is_old_cgroup(path))
		return realpath(path, NULL);
	mounts = setmntent("/proc/self/mounts", "re");
	while (mounts && !found && (mount = getmntent(mounts)))
		if (strcmp(mount->mnt_type, "cgroup") == 0 &&
		    snprintf(folder, sizeof(folder), "%s/%s", mount->mnt_dir, path) < PATH_MAX &&
		    is_old_cgroup(folder))
			found = realpath(folder, NULL);
	if (mounts)
		endmntent(mounts);
	return found;
}

/* With those of the groups below it. */
static size_t count_processes(const char *path)
{
	char inner[PATH_MAX], line[16];
	AUTO_FCLOSE FILE *processes = NULL;
	DIR *folder = opendir(path);
	const struct dirent *entry;
	size_t count = 0;

	snprintf(inner, sizeof(inner), "%s/cgroup.procs", path);
	processes = fopen(inner, "re");
	while (processes && fgets(line, sizeof(line), processes))
		count++;
	while (folder && (entry = readdir(folder)))
		if (entry->d_type == DT_DIR && entry->d_name[strspn(entry->d_name, ".")] &&
		    snprintf(inner, sizeof(inner), "%s/%s", path, entry->d_name) < PATH_MAX)
			count += count_processes(inner);
	if (folder)
		closedir(folder);
	return count;
}

int old_cgroups__refuse(const char *folder, const char *v2_root)
{
	size_t count = count_processes(folder);

	if (!count)
		return log__fail(EINVAL, REFUSAL "; once it has processes, give them to -p",
				 folder);
	if (count <= MAX_TARGET_PIDS)
		return log__fail(EINVAL,
				 REFUSAL "; to trace its processes and their children, run: "
					 "weft record -p \"$(" LIST_PROCESSES " | paste -sd,)\"",
				 folder, quote(folder).text);
	log__print(REFUSAL ", and its %zu processes are too many for -p", folder, count);
	return log__fail(EINVAL, "%s%s, or trace the whole node: weft record -a",
			 v2_root ? "give a group under " : "mount cgroup v2",
			 v2_root ? v2_root : "");
}
