#include "live/stitch/lock_takers.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "base/proc.h"

/* Events queue up during the search, so a process with more keeps the benefit of the doubt. */
#define MAX_DESCRIPTORS 1024

/* A lock's line ends as in "fe:00:81 0 EOF", and comes before anything long. */
static bool has_lock(const char *folder, const char *fd, uint64_t inode)
{
	char path[PATH_MAX], text[1024], number[32];
	const char *locks;

	snprintf(path, sizeof(path), "%s/%s", folder, fd);
	snprintf(number, sizeof(number), ":%" PRIu64 " ", inode);
	if (io__read_file(path, text, sizeof(text)) < 0)
		return false;
	locks = strstr(text, "\nlock:");
	return locks && strstr(locks, number);
}

bool lock_takers__has_let_go(uint32_t pid, uint64_t inode)
{
	struct proc_path path = proc__path(pid, "fdinfo");
	DIR *folder = opendir(path.text);
	const struct dirent *entry = NULL;
	int count = 0;

	if (!folder)
		return false;
	while (count < MAX_DESCRIPTORS && (entry = readdir(folder))) {
		if (entry->d_name[0] == '.')
			continue;
		if (has_lock(path.text, entry->d_name, inode))
			break;
		count++;
	}
	closedir(folder);
	/* A process that is dying has no descriptors at all, and has held its lock until now. */
	return !entry && count;
}
