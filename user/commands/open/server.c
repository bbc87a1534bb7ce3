#include "commands/open/server.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include "base/log.h"
#include "base/util.h"
#include "commands/open/request.h"

#define IDLE_SECONDS 30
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

static const char *type_of(const char *path)
{
	static const char *const types[][2] = {
		{ ".html", "text/html" },	 { ".js", "text/javascript" },
		{ ".css", "text/css" },		 { ".json", "application/json" },
		{ ".wasm", "application/wasm" }, { ".svg", "image/svg+xml" },
		{ ".png", "image/png" },
	};
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(types); i++)
		if (strcmp(suffix, types[i][0]) == 0)
			return types[i][1];
	return "application/octet-stream";
}

static void refuse(int client, const char *status)
{
	dprintf(client, "HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
}

/* Returns whether all of it was sent. */
static bool send_file(int client, const struct request *request, int fd, const char *type,
		      const char *origin)
{
	bool has_body = strcmp(request->method, "GET") == 0;
	struct stat file;
	off_t at = 0;

	if (fd < 0 || fstat(fd, &file) || !S_ISREG(file.st_mode)) {
		refuse(client, "404 Not Found");
		return false;
	}
	dprintf(client,
		"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %lld\r\nCache-Control: "
		"no-cache\r\n"
		"X-Content-Type-Options: nosniff\r\nConnection: close\r\n",
		type, strcmp(request->method, "OPTIONS") == 0 ? 0 : (long long)file.st_size);
	if (origin)
		dprintf(client,
			"Access-Control-Allow-Origin: %s\r\nAccess-Control-Allow-Private-Network: "
			"true\r\n",
			origin);
	dprintf(client, "\r\n");
	while (has_body && at < file.st_size)
		if (sendfile(client, fd, &at, (size_t)(file.st_size - at)) <= 0)
			return false;
	return has_body;
}

/* Links are resolved first, so that none leads out of the folder. */
static void send_ui_file(int client, const struct request *request, const char *folder)
{
	char asked[PATH_MAX + sizeof(request->path)], real[PATH_MAX] = "";
	AUTO_CLOSE int fd = -1;

	snprintf(asked, sizeof(asked), "%s%s", folder,
		 strcmp(request->path, "/") == 0 ? "/index.html" : request->path);
	if (realpath(asked, real) && strncmp(real, folder, strlen(folder)) == 0 &&
	    real[strlen(folder)] == '/')
		fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	send_file(client, request, fd, type_of(real), NULL);
}

/* It takes as long wherever they differ, so that a guess learns nothing. */
static bool is_secret(const char *guess, const char *secret)
{
	size_t length = strlen(secret);
	unsigned int differences = 0;

	if (strlen(guess) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		differences |= (unsigned char)(guess[i] ^ secret[i]);
	return !differences;
}

/* Returns whether it fetched the trace. */
static bool answer(int client, const struct site *site)
{
	const struct timeval patience = { .tv_sec = IDLE_SECONDS };
	char text[MAX_REQUEST_BYTES] = "";
	struct request request;
	size_t size = 0;

	setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	for (ssize_t got = 1; got > 0 && !strstr(text, "\r\n\r\n"); size += (size_t)MAX(got, 0))
		got = read(client, text + size, sizeof(text) - 1 - size);
	if (!request__parse(text, &request))
		refuse(client, "400 Bad Request");
	else if (!request__is_for_loopback(&request) ||
		 (site->ui_origin && *request.origin &&
		  strcmp(request.origin, site->ui_origin) != 0))
		refuse(client, "403 Forbidden");
	else if (strcmp(request.method, "GET") != 0 && strcmp(request.method, "HEAD") != 0 &&
		 strcmp(request.method, "OPTIONS") != 0)
		refuse(client, "405 Method Not Allowed");
	else if (is_secret(request.path, site->trace_path))
		return send_file(client, &request, site->trace_fd, "application/octet-stream",
				 site->ui_origin);
	else if (site->ui_folder)
		send_ui_file(client, &request, site->ui_folder);
	else
		refuse(client, "404 Not Found");
	return false;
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
	if (answer(client, site))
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
