#include "commands/record/debuginfod.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "commands/record/command.h"
#include "commands/record/signals.h"

#define CLIENT "debuginfod-find"
#define CLIENT_FAILURE "Server query failed: "
/* In seconds. The client's own are 90, three times over, for each file. */
#define DEFAULT_TIMEOUT "20"
#define MAX_WASTED_NS (10 * NS_PER_S)
#define SIGNAL_CHECK_MS 50

struct client_run {
	int status; /* as from wait */
	bool was_interrupted;
	char output[2 * PATH_MAX];
};

static int exec_client(const struct debuginfod *client, char *const argv[], int output)
{
	sigset_t none;

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0);
	setpriority(PRIO_PROCESS, 0, 0);
	/* Ctrl-C is for weft, which then ends the client. */
	setpgid(0, 0);
	if (account__become(client->caller))
		return EXIT_OWN_FAILURE;
	command__drop_capabilities();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setenv("DEBUGINFOD_URLS", client->urls, 1);
	setenv("DEBUGINFOD_TIMEOUT", DEFAULT_TIMEOUT, 0);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", 0);
	/* Its output is read. */
	setenv("LC_ALL", "C", 1);
	unsetenv("DEBUGINFOD_PROGRESS");
	unsetenv("DEBUGINFOD_VERBOSE");
	execvp(argv[0], argv);
	return EXIT_NOT_FOUND;
}

static void read_output(int fd, struct client_run *run)
{
	size_t size = 0;

	while (!(run->was_interrupted = signals__stop_was_diverted())) {
		ssize_t got;

		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, SIGNAL_CHECK_MS) <= 0)
			continue;
		got = read(fd, run->output + size, sizeof(run->output) - 1 - size);
		if (got <= 0)
			return;
		size += (size_t)got;
	}
}

/* Returns whether it succeeded. */
static bool run_client(const struct debuginfod *client, char *const argv[], struct client_run *run)
{
	int ends[2] = { -1, -1 };
	pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	*run = (struct client_run){ .status = -1 };
	if (child == 0)
		_exit(exec_client(client, argv, ends[1]));
	if (child < 0)
		snprintf(run->output, sizeof(run->output), "%s", strerror(errno));
	close_fd(&ends[1]);
	if (child > 0)
		read_output(ends[0], run);
	close_fd(&ends[0]);
	if (run->was_interrupted)
		kill(child, SIGKILL);
	if (child > 0)
		waitpid(child, &run->status, 0);
	return run->status == 0;
}

static const char *last_line(char *text)
{
	char *newline = strrchr(text, '\n');

	if (newline && !newline[1]) {
		*newline = '\0';
		newline = strrchr(text, '\n');
	}
	return newline ? newline + 1 : text;
}

/* A server that is silent about one file would be so about each of the others. */
static void note_failure(struct debuginfod *client, const char *reason, uint64_t spent_ns)
{
	if (text__starts_with(reason, CLIENT_FAILURE))
		reason += strlen(CLIENT_FAILURE);
	if (strcmp(reason, strerror(ENOENT)) == 0) {
		client->absent++;
		return;
	}
	if (strcmp(reason, strerror(ETIME)) == 0) {
		reason = "the server did not answer within DEBUGINFOD_TIMEOUT";
		client->has_given_up = true;
	}
	client->wasted_ns += spent_ns;
	client->has_given_up |= client->wasted_ns > MAX_WASTED_NS;
	text__clean_into(client->failure, sizeof(client->failure),
			 *reason ? reason : CLIENT " failed");
}

static int open_file(void *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

static int fetch(void *context, const char *build_id, const char *module)
{
	char *const argv[] = { CLIENT, "debuginfo", (char *)build_id, NULL };
	uint64_t start_ns = clock__now(CLOCK_MONOTONIC);
	struct debuginfod *client = context;
	struct client_run run;
	int fd = -ENOENT;

	if (!client->wanted++) {
		signals__divert_stop(true);
		log__print("fetching debug files; Ctrl-C finishes the trace without the rest");
	}
	if (client->has_given_up)
		return fd;
	log__debug("asking for the debug file of %s, build id %s", module, build_id);
	if (run_client(client, argv, &run)) {
		fd = account__act(client->caller, open_file, (void *)last_line(run.output));
		client->fetched += fd >= 0;
		if (fd < 0)
			note_failure(client, strerror(-fd), 0);
	} else if (run.was_interrupted) {
		note_failure(client, "interrupted", 0);
		client->has_given_up = true;
	} else {
		note_failure(client, last_line(run.output), clock__now(CLOCK_MONOTONIC) - start_ns);
	}
	return fd;
}

const struct debug_fetcher *debuginfod__prepare(struct debuginfod *client, const char *urls,
						const struct account *caller)
{
	char *const argv[] = { CLIENT, "--version", NULL };
	struct client_run run;

	*client = (struct debuginfod){ .fetcher = { fetch, client },
				       .urls = urls ? urls : getenv("DEBUGINFOD_URLS"),
				       .caller = caller };
	if (!client->urls || !client->urls[strspn(client->urls, " ")]) {
		log__warn("--debuginfod has no server, so nothing will be fetched: DEBUGINFOD_URLS "
			  "is not set%s",
			  getenv("SUDO_UID")
				  ? ", and sudo drops it. Give --debuginfod=\"$DEBUGINFOD_URLS\""
				  : ". Set it, or give --debuginfod=URL");
		return NULL;
	}
	if (!run_client(client, argv, &run)) {
		log__warn("--debuginfod cannot run " CLIENT ", so nothing will be fetched; install "
			  "debuginfod, or elfutils-debuginfod-client");
		return NULL;
	}
	return &client->fetcher;
}

void debuginfod__finish(const struct debuginfod *client)
{
	uint32_t failed = client->wanted - client->fetched - client->absent;

	if (!client->wanted)
		return;
	signals__divert_stop(false);
	log__print("debuginfod gave %u of %u debug files%s", client->fetched, client->wanted,
		   client->absent && !failed ? ", and does not have the rest" : "");
	if (failed)
		log__warn("--debuginfod: %u could not be fetched (%s), so their frames keep the "
			  "names that were found here",
			  failed, client->failure);
}
