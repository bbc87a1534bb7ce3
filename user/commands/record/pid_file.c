#include "commands/record/pid_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"

static int claim_as_owner(void *context)
{
	struct pid_file *file = context;
	AUTO_CLOSE int fd =
		open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return log__errno("cannot write the pid file %s", file->path);
	if (!S_ISREG(status.st_mode))
		return log__fail(EINVAL, "the pid file %s is not a regular file", file->path);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return log__fail(EBUSY, "the pid file %s belongs to a weft that is still recording",
				 file->path);
	if (ftruncate(fd, 0))
		return log__errno("cannot write the pid file %s", file->path);
	file->fd = take_fd(&fd);
	return 0;
}

int pid_file__claim(struct pid_file *file, const char *path, const struct account *owner)
{
	*file = (struct pid_file){ owner, path, -1 };
	return account__act(owner, claim_as_owner, file);
}

int pid_file__publish(struct pid_file *file)
{
	if (file->fd >= 0 && dprintf(file->fd, "%d\n", getpid()) < 0)
		return log__errno("cannot write the pid file %s", file->path);
	return 0;
}

static int remove_as_owner(void *context)
{
	return unlink(((struct pid_file *)context)->path);
}

void pid_file__remove(struct pid_file *file)
{
	if (file->fd >= 0)
		account__act(file->owner, remove_as_owner, file);
	close_fd(&file->fd);
}
