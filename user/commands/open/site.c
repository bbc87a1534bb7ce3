#include "commands/open/site.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "base/text.h"
#include "base/util.h"
#include "commands/open/request.h"

#define IDLE_SECONDS 30

static const char *type_of(const char *path)
{
	static const struct {
		const char *suffix, *type;
	} types[] = {
		{ ".html", "text/html" },	 { ".js", "text/javascript" },
		{ ".css", "text/css" },		 { ".json", "application/json" },
		{ ".wasm", "application/wasm" }, { ".svg", "image/svg+xml" },
		{ ".png", "image/png" },
	};
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(types); i++)
		if (strcmp(suffix, types[i].suffix) == 0)
			return types[i].type;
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
	if (realpath(asked, real) && text__starts_with(real, folder) && real[strlen(folder)] == '/')
		fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	send_file(client, request, fd, type_of(real), NULL);
}

/* The comparison takes constant time, so that timing it tells nothing about the secret. */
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

static bool is_from_other_origin(const struct site *site, const struct request *request)
{
	return site->ui_origin && *request->origin && strcmp(request->origin, site->ui_origin) != 0;
}

bool site__answer(const struct site *site, int client)
{
	const struct timeval patience = { .tv_sec = IDLE_SECONDS };
	char text[MAX_REQUEST_BYTES] = "";
	struct request request;
	size_t size = 0;

	setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	while (!strstr(text, "\r\n\r\n")) {
		ssize_t got = read(client, text + size, sizeof(text) - 1 - size);

		if (got <= 0)
			break;
		size += (size_t)got;
	}
	if (!request__parse(text, &request))
		refuse(client, "400 Bad Request");
	else if (!request__is_for_loopback(&request) || is_from_other_origin(site, &request))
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
