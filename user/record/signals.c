#include "record/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/log.h"
#include "base/util.h"

int signals__open(void)
{
	static const int stopping[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction current;
	sigset_t set;
	int fd;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGUSR1);
	for (size_t i = 0; i < ARRAY_SIZE(stopping); i++)
		if (sigaction(stopping[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
			sigaddset(&set, stopping[i]);
	/* A failed write should give an error to report, not end weft. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? log__errno("cannot watch for signals") : fd;
}

/* A terminal sends INT and HUP to COMMAND too, so only TERM needs passing on. */
struct signal_wishes signals__handle(int fd, const struct command *command)
{
	struct signalfd_siginfo info;
	struct signal_wishes wishes = { 0 };

	while (read(fd, &info, sizeof(info)) == sizeof(info)) {
		wishes.dump |= info.ssi_signo == SIGUSR1;
		wishes.stop |= info.ssi_signo != SIGCHLD && info.ssi_signo != SIGUSR1;
		if (info.ssi_signo == SIGTERM && command->pid)
			kill(command->pid, SIGTERM);
	}
	return wishes;
}
