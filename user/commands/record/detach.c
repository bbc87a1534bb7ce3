#include "commands/record/detach.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/log.h"
#include "base/util.h"
#include "commands/record/command.h"

int detach__begin(int *channel, int *exit_status)
{
	int ends[2], status = 0;
	pid_t child;
	char byte;

	if (pipe2(ends, O_CLOEXEC) || (child = fork()) < 0)
		return log__errno("cannot detach");
	if (child == 0) {
		close(ends[0]);
		setsid();
		*channel = ends[1];
		return 0;
	}
	close(ends[1]);
	*exit_status = 0;
	if (io__read_all(ends[0], &byte, 1) != 1)
		*exit_status = waitpid(child, &status, 0) == child && WIFEXITED(status)
				       ? WEXITSTATUS(status)
				       : EXIT_OWN_FAILURE;
	close(ends[0]);
	return 1;
}

/* A script that reads weft's output through a pipe would wait as long as weft held it. */
void detach__complete(int channel)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct stat stream;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &stream) || !S_ISREG(stream.st_mode))
			dup2(null, fd);
	io__write_all(channel, "", 1);
	close(channel);
}
