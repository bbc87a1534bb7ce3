#include "commands/open/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/log.h"
#include "base/util.h"

#define ADVICE_AFTER_SECONDS 10

int server__listen(uint16_t *port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(*port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&address, &size))
		return -errno;
	*port = ntohs(address.sin_port);
	return take_fd(&fd);
}

static void advise(const struct site *site)
{
	log__print("the viewer has not fetched the trace yet. If it does not:");
	log__print("  open the whole URL above, with the secret in it");
	log__print("  from another machine, forward the port: ssh -L %u:127.0.0.1:%u", site->port,
		   site->port);
	if (site->ui_origin) {
		log__print("  allow %s to reach the local network, if the browser asks",
			   site->ui_origin);
		log__print("  with no way to that site, serve a UI from here with --ui FOLDER");
	}
	if (site->ui_origin && site->port != UI_PORT)
		log__print("  leave out --port, since that UI fetches only from %d", UI_PORT);
	log__print("  or copy the file, and choose \"Open trace file\" in the UI");
}

/* A browser opens connections that it never uses, so each gets a process of its own. */
static void take_client(int listener, const struct site *site, int fetched)
{
	AUTO_CLOSE int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (client < 0 || fork() != 0)
		return;
	close(listener);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (site__answer(site, client))
		eventfd_write(fetched, 1);
	_exit(0);
}

int server__run(int listener, const struct site *site)
{
	const struct itimerspec patience = { .it_value.tv_sec = ADVICE_AFTER_SECONDS };
	AUTO_CLOSE int fetched = eventfd(0, EFD_CLOEXEC);
	AUTO_CLOSE int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	enum {
		CLIENT,
		FETCHED,
		TIMER
	};
	struct pollfd fds[] = { [CLIENT] = { .fd = listener, .events = POLLIN },
				[FETCHED] = { .fd = fetched, .events = POLLIN },
				[TIMER] = { .fd = timer, .events = POLLIN } };

	if (fetched < 0 || timer < 0 || timerfd_settime(timer, 0, &patience, NULL))
		return log__errno("cannot wait for the viewer");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		if (poll(fds, ARRAY_SIZE(fds), -1) <= 0)
			continue;
		if (fds[FETCHED].revents && !site->ui_folder)
			return 0;
		if (fds[FETCHED].revents) {
			fds[FETCHED].fd = -1;
			fds[TIMER].fd = -1;
		} else if (fds[TIMER].revents) {
			advise(site);
			fds[TIMER].fd = -1;
		}
		if (fds[CLIENT].revents)
			take_client(listener, site, fetched);
	}
}
