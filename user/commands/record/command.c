#include "commands/record/command.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/log.h"
#include "base/util.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define SIGNAL_EXIT_BASE 128

/* Returns 0 or an errno. */
static int check_program(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return errno;
	if (S_ISDIR(file.st_mode))
		return EISDIR;
	return access(path, X_OK) ? errno : 0;
}

/* Done ahead, so that a missing command is refused early and the trace holds a single exec. */
static int find_program(const char *name, char path[PATH_MAX])
{
	const char *next = getenv("PATH") ? getenv("PATH") : DEFAULT_PATH;
	int best_error = ENOENT;

	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_program(path)
								       : ENAMETOOLONG;
	for (const char *end = next; *name && end; next = end + 1) {
		int length;

		end = strchr(next, ':');
		length = (int)(end ? (size_t)(end - next) : strlen(next));
		snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? next : ".", name);
		if (check_program(path) == 0)
			return 0;
		if (check_program(path) == EACCES && access(path, F_OK) == 0)
			best_error = EACCES;
		if (!end)
			break;
	}
	return best_error;
}

static int report_missing(const char *name, int error)
{
	if (error == ENOENT && !strchr(name, '/') && getenv("SUDO_UID"))
		log__print("%s: command not found in sudo's PATH; to keep your own, run: "
			   "sudo env \"PATH=$PATH\" weft record ...",
			   name);
	else if (error == ENOENT && !strchr(name, '/'))
		log__print("%s: command not found", name);
	else
		log__print("cannot run %s: %s", name, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* This drops the ambient ones too. */
void command__drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets) == 0) {
		sets[0].inheritable = sets[1].inheritable = 0;
		syscall(SYS_capset, &header, sets);
	}
}

/* The child sends its program's path when it is ready, and a byte more only if its exec fails. */
static int run_child(int channel, char *const argv[], const struct account *account,
		     bool stdout_to_stderr)
{
	char path[PATH_MAX] = "", byte = 0;
	int error;

	if (account__become(account) ||
	    (stdout_to_stderr && dup2(STDERR_FILENO, STDOUT_FILENO) < 0))
		return EXIT_OWN_FAILURE;
	command__drop_capabilities();
	error = find_program(argv[0], path);
	if (error)
		return report_missing(argv[0], error);
	if (io__write_all(channel, path, sizeof(path)) || io__read_all(channel, &byte, 1) != 1)
		return EXIT_OWN_FAILURE;
	/* With a path, execvp adds only the shell's way with a script that has no #! line. */
	execvp(path, argv);
	error = errno;
	log__print("cannot run %s: %s", argv[0],
		   error == ENOENT ? "its interpreter or loader is missing" : strerror(error));
	io__write_all(channel, &byte, 1);
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool reap(struct command *command, int options)
{
	int status;

	if (!command->pid)
		return true;
	if (waitpid(command->pid, &status, options) <= 0)
		return false;
	command->pid = 0;
	command->exit_status =
		WIFSIGNALED(status) ? SIGNAL_EXIT_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

int command__prepare(struct command *command, char *const argv[], const struct account *account,
		     bool stdout_to_stderr)
{
	/* If weft inherited SIGCHLD ignored, the kernel would throw COMMAND's status away. */
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int ends[2];

	*command = NO_COMMAND;
	command->exit_status = EXIT_OWN_FAILURE;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return log__errno("cannot make a socket pair");
	command->channel = ends[0];
	command->pid = fork();
	if (command->pid == 0) {
		close(ends[0]);
		signal(SIGCHLD, inherited);
		_exit(run_child(ends[1], argv, account, stdout_to_stderr));
	}
	close(ends[1]);
	if (command->pid < 0) {
		command->pid = 0;
		return log__errno("cannot start a process");
	}
	if (io__read_all(command->channel, command->path, PATH_MAX) == PATH_MAX)
		return 0;
	reap(command, 0);
	return -ECHILD;
}

int command__release(struct command *command)
{
	char byte = 0;
	bool failed = send(command->channel, &byte, 1, MSG_NOSIGNAL) != 1 ||
		      io__read_all(command->channel, &byte, 1) != 0;

	close_fd(&command->channel);
	if (failed)
		reap(command, 0);
	return failed ? -ECHILD : 0;
}

bool command__poll(struct command *command)
{
	return reap(command, WNOHANG);
}

void command__abandon(struct command *command)
{
	if (command->channel < 0)
		return;
	close_fd(&command->channel);
	reap(command, 0);
}
