#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/log.h"
#include "base/rank.h"
#include "base/units.h"
#include "base/util.h"

#define OLD_SUFFIX ".old"

static int expand_letter(char letter, char *text, size_t size)
{
	time_t now = time(NULL);
	struct tm local;

	if (letter == 'h' && gethostname(text, size) == 0) {
		for (char *slash; (slash = strchr(text, '/'));)
			*slash = '_';
	} else if (letter == 'p') {
		snprintf(text, size, "%d", getpid());
	} else if (letter == 't') {
		strftime(text, size, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	} else if (letter == '%') {
		snprintf(text, size, "%%");
	} else if (letter == 'r' && rank__own().is_known) {
		snprintf(text, size, "%u", rank__own().number);
	} else if (letter == 'r') {
		return log__fail(EINVAL,
				 "-o: %%r needs an MPI or Slurm rank, and the environment has "
				 "none; under sudo, pass -E to keep it");
	} else {
		return log__fail(EINVAL, "-o: a %% must be followed by h, p, r, t or %%");
	}
	return 0;
}

int output__expand(const char *pattern, char path[PATH_MAX])
{
	size_t length = 0;

	if (!*pattern)
		return log__fail(EINVAL, "-o: the path is empty");
	for (; *pattern; pattern++) {
		char text[HOST_NAME_MAX + 1] = { *pattern };
		int error = *pattern == '%' ? expand_letter(*++pattern, text, sizeof(text)) : 0;

		if (error)
			return error;
		if (length + strlen(text) >= PATH_MAX)
			return log__fail(ENAMETOOLONG, "-o: the path is too long");
		length = (size_t)(stpcpy(path + length, text) - path);
	}
	return 0;
}

static int cannot_write(const struct output *output, const char *suffix)
{
	if (output->owner->is_other && (errno == EACCES || errno == EPERM))
		return log__errno("cannot write %s%s with the rights of sudo's caller",
				  output->path, suffix);
	return log__errno("cannot write %s%s", output->path, suffix);
}

/* Renaming needs no right to the file itself, so the right to write it is checked here. */
static int check_replaceable(const struct output *output, const char *suffix)
{
	char path[PATH_MAX + sizeof(OLD_SUFFIX)];
	AUTO_CLOSE int fd = -1;
	struct stat file;

	snprintf(path, sizeof(path), "%s%s", output->path, suffix);
	if (lstat(path, &file))
		return errno == ENOENT ? 0 : cannot_write(output, suffix);
	if (S_ISLNK(file.st_mode))
		return log__fail(ELOOP, "%s is a symbolic link; name the file itself", path);
	if (!S_ISREG(file.st_mode))
		return log__fail(EINVAL, "%s is in the way, and is not a plain file", path);
	fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return fd < 0 ? cannot_write(output, suffix) : 0;
}

static int open_as_owner(void *context)
{
	struct output *output = context;
	struct stat file;
	bool exists = stat(output->path, &file) == 0;
	int error;

	if (exists && !S_ISREG(file.st_mode) && !output->must_be_file) {
		output->fd = open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return output->fd < 0 ? cannot_write(output, "") : 0;
	}
	error = check_replaceable(output, "");
	if (!error && exists)
		error = check_replaceable(output, OLD_SUFFIX);
	if (error)
		return error;
	snprintf(output->temporary, sizeof(output->temporary), "%s.XXXXXX", output->path);
	output->fd = mkostemp(output->temporary, O_CLOEXEC);
	if (output->fd < 0) {
		output->temporary[0] = '\0';
		return cannot_write(output, "");
	}
	output->is_file = true;
	return 0;
}

int output__open_file(struct output *output, const char *path, const struct account *owner)
{
	*output = (struct output){ .owner = owner, .fd = -1, .must_be_file = true };
	snprintf(output->path, sizeof(output->path), "%s", path);
	return account__act(owner, open_as_owner, output);
}

bool output__is_stdout(const char *path)
{
	struct stat file, stream;

	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return true;
	if (lstat(path, &file) || !S_ISLNK(file.st_mode))
		return false;
	return stat(path, &file) == 0 && fstat(STDOUT_FILENO, &stream) == 0 &&
	       file.st_dev == stream.st_dev && file.st_ino == stream.st_ino;
}

int output__open(struct output *output, const char *path, const struct account *owner)
{
	*output = NO_OUTPUT;
	output->owner = owner;
	if (!output__is_stdout(path)) {
		snprintf(output->path, sizeof(output->path), "%s", path);
		return account__act(owner, open_as_owner, output);
	}
	if (isatty(STDOUT_FILENO))
		return log__fail(EINVAL,
				 "-o %s: standard output is a terminal; pipe or redirect it", path);
	snprintf(output->path, sizeof(output->path), "standard output");
	output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	/* With the only copy here, a reader sees the end as soon as the trace is complete. */
	if (output->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return cannot_write(output, "");
	return 0;
}

static int commit_as_owner(void *context)
{
	struct output *output = context;
	char old[PATH_MAX + sizeof(OLD_SUFFIX)];
	int error = 0;

	snprintf(old, sizeof(old), "%s" OLD_SUFFIX, output->path);
	if ((rename(output->path, old) && errno != ENOENT) ||
	    rename(output->temporary, output->path))
		error = log__errno("the trace stays at %s, since it cannot take the place of %s",
				   output->temporary, output->path);
	output->temporary[0] = '\0';
	return error;
}

int output__commit(struct output *output)
{
	return output->temporary[0] ? account__act(output->owner, commit_as_owner, output) : 0;
}

static bool is_writable_file(const char *path)
{
	AUTO_CLOSE int fd = -1;
	struct stat file;

	if (lstat(path, &file) == 0 && S_ISREG(file.st_mode))
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return fd >= 0;
}

bool output__set_aside(const char *path)
{
	char old[PATH_MAX + sizeof(OLD_SUFFIX)];
	struct stat file;

	snprintf(old, sizeof(old), "%s" OLD_SUFFIX, path);
	return is_writable_file(path) && (lstat(old, &file) || is_writable_file(old)) &&
	       rename(path, old) == 0;
}

static int remove_as_owner(void *path)
{
	return unlink(path);
}

int output__close(struct output *output)
{
	int fd = output->fd;

	if (output->temporary[0])
		account__act(output->owner, remove_as_owner, output->temporary);
	output->temporary[0] = '\0';
	output->fd = -1;
	return fd >= 0 && close(fd) ? cannot_write(output, "") : 0;
}
