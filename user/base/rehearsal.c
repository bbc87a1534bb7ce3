#include "base/rehearsal.h"

#include <limits.h>
#include <mntent.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/util.h"

/* `root` is /proc/PID/root, beside that process's mounts, or else empty. */
static FILE *open_mounts(const char *root)
{
	char path[PATH_MAX];
	FILE *mounts;

	snprintf(path, sizeof(path), "%.*smounts", (int)(basename(root) - root), root);
	mounts = *root ? setmntent(path, "re") : NULL;
	return mounts ? mounts : setmntent("/proc/self/mounts", "re");
}

static bool is_below(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_fuse(const char *type)
{
	return text__starts_with(type, "fuse") || strcmp(type, "virtiofs") == 0;
}

/* By name alone, since asking the file system would be a request too. */
bool rehearsal__is_on_fuse(const char *root, const char *path)
{
	char line[2 * PATH_MAX], current[PATH_MAX];
	struct mntent mount;
	bool found = false;
	FILE *mounts;

	if (text__starts_with(path, "/proc/"))
		return false;
	if (path[0] != '/' && getcwd(current, sizeof(current)))
		path = current;
	mounts = open_mounts(root);
	while (mounts && !found && getmntent_r(mounts, &mount, line, sizeof(line)))
		found = is_fuse(mount.mnt_type) && is_below(path, mount.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return found;
}

void rehearsal__run(const char *root, const char *path, void (*act)(int fd, const char *path),
		    int fd)
{
	pid_t child = rehearsal__is_on_fuse(root, path) ? fork() : -1;

	if (child > 0)
		waitpid(child, NULL, 0);
	if (child != 0)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* It must not keep weft's pipes open, nor its probes in place. */
	dup2(fd, STDIN_FILENO);
	syscall(SYS_close_range, STDIN_FILENO + 1, UINT_MAX, 0);
	act(STDIN_FILENO, path);
	_exit(0);
}
