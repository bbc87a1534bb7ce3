#include "commands/record/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include "base/errand.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"

/* `timeout` signals its child and then the whole group, which is one request. */
#define ECHO_NS (50 * NS_PER_MS)
#define HINT_AFTER_NS (3 * NS_PER_S)
/* A double Ctrl-C should not cost a trace that is about to be finished. */
#define LAST_CHANCE_NS (2 * NS_PER_S)
#define SIGNAL_EXIT_BASE 128

static sigset_t watched;
static int wake_fd = -1;
static atomic_int child_fd = -1;
static atomic_bool stop_requested, dump_requested, term_is_owed;
static atomic_bool diverts_stop, stop_was_diverted;

/* A terminal sends INT and HUP to COMMAND too, so only TERM needs passing on. */
static void pass_term_on(void)
{
	if (child_fd >= 0 && atomic_exchange(&term_is_owed, false))
		syscall(SYS_pidfd_send_signal, (int)child_fd, SIGTERM, NULL, 0);
}

/* Handles signals until one asks to stop, which it returns, or until the deadline: then 0. */
static int wait_for_stop(uint64_t deadline)
{
	for (uint64_t now; (now = clock__now(CLOCK_MONOTONIC)) < deadline;) {
		struct timespec timeout = clock__timespec(deadline - now);
		int number = sigtimedwait(&watched, NULL, &timeout);
		bool stops = number > 0 && number != SIGCHLD && number != SIGUSR1;

		if (number == SIGUSR1)
			dump_requested = true;
		if (number == SIGTERM)
			term_is_owed = true;
		if (stops && atomic_exchange(&diverts_stop, false)) {
			stop_was_diverted = true;
			stops = false;
		}
		if (stops)
			stop_requested = true;
		pass_term_on();
		eventfd_write(wake_fd, 1);
		if (stops)
			return number;
	}
	return 0;
}

static void print_message(void *message)
{
	log__print("%s", *(const char **)message);
}

/* Standard error may be the very pipe that is stalled. */
static void say(const char *message)
{
	static const struct errand_kind kind = { print_message, NULL, MEMORY_PATIENCE_NS };

	errand__run(&kind, 0, &message, sizeof(message));
}

static int wait_for_second_stop(int first)
{
	uint64_t first_at = clock__now(CLOCK_MONOTONIC);
	int second;

	do
		second = wait_for_stop(first_at + ECHO_NS);
	while (second == first);
	if (!second)
		second = wait_for_stop(first_at + HINT_AFTER_NS);
	if (second)
		return second;
	if (!diverts_stop)
		say("still finishing; a second signal ends weft without waiting");
	return wait_for_stop(UINT64_MAX);
}

static void *run(void *unused)
{
	int second = wait_for_second_stop(wait_for_stop(UINT64_MAX));
	uint64_t deadline = clock__now(CLOCK_MONOTONIC) + LAST_CHANCE_NS;

	(void)unused;
	while (wait_for_stop(deadline))
		continue;
	say("ended by a second signal; what was not yet written is lost");
	_exit(SIGNAL_EXIT_BASE + second);
}

int signals__watch(void)
{
	static const int stopping[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction current;
	pthread_t thread;
	int error;

	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGUSR1);
	for (size_t i = 0; i < ARRAY_SIZE(stopping); i++)
		if (sigaction(stopping[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
			sigaddset(&watched, stopping[i]);
	/* A failed write should give an error to report, not end weft. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wake_fd < 0)
		return log__errno("cannot watch for signals");
	pthread_sigmask(SIG_BLOCK, &watched, NULL);
	error = thread__start("weft-signals", run, NULL, &thread);
	return error ? error : wake_fd;
}

/* A pidfd cannot come to mean another process once the child is reaped. */
int signals__pass_term_to(pid_t child)
{
	child_fd = (int)syscall(SYS_pidfd_open, child, 0);
	if (child_fd < 0)
		return log__errno("cannot pass signals on to process %d", child);
	pass_term_on();
	return 0;
}

struct signal_requests signals__take(void)
{
	eventfd_t count;

	eventfd_read(wake_fd, &count);
	return (struct signal_requests){ .stop = atomic_exchange(&stop_requested, false),
					 .dump = atomic_exchange(&dump_requested, false) };
}

void signals__divert_stop(bool diverts)
{
	diverts_stop = diverts;
}

bool signals__stop_was_diverted(void)
{
	return stop_was_diverted;
}
