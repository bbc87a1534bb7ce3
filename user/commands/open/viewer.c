#include "commands/open/viewer.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/account.h"
#include "base/log.h"
#include "base/temporary.h"
#include "base/text.h"
#include "base/util.h"
#include "commands/open/server.h"
#include "formats/import.h"
#include "timeline/export.h"
#include "timeline/files.h"

#define TOKEN_BYTES 16
#define TRACE_PATH_SIZE (2 * TOKEN_BYTES + NAME_MAX + 3)
#define FIRST_UI_WITH_ZSTD 58

static bool is_url(const char *ui)
{
	return text__starts_with(ui, "http://") || text__starts_with(ui, "https://");
}

/*
 * A release keeps its files in a folder named like v47.0-a1b2c3. With several, the oldest counts.
 */
static long version_of(const char *folder)
{
	DIR *listing = opendir(folder);
	long version = 0;

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		long number = entry->d_name[0] == 'v' ? strtol(entry->d_name + 1, NULL, 10) : 0;

		if (number > 0 && (!version || number < version))
			version = number;
	}
	if (listing)
		closedir(listing);
	return version;
}

static int find_folder(const char *ui, char folder[PATH_MAX])
{
	char index[PATH_MAX + 16];

	if (!realpath(ui, folder))
		return log__errno("--ui: cannot use %s", ui);
	snprintf(index, sizeof(index), "%s/index.html", folder);
	return access(index, R_OK)
		       ? log__errno("--ui: %s is no Perfetto UI, for want of index.html", ui)
		       : 0;
}

static int recompress(const char *path)
{
	AUTO_CLOSE int fd = temporary__open();
	struct export_target target = { .fd = fd, .name = "a temporary file" };
	struct timeline *timeline = NULL;
	uint64_t events;
	int error = fd < 0 ? fd : compression__parse("deflate", &target.compression);

	log__print("that UI is older than v%d, so it gets a copy in deflate", FIRST_UI_WITH_ZSTD);
	if (!error)
		error = files__open_timeline(&(struct input){ .path = path }, 1, NULL, &timeline);
	if (!error)
		error = export__write(timeline, &(struct cut){ 0 }, &perfetto_format, &target,
				      &events);
	timeline__close(timeline);
	return error ? error : take_fd(&fd);
}

/* Only weft's own traces are recompressed for an old UI. It reads other formats as they are. */
static int open_trace(const char *path, bool ui_has_zstd)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	CLEANUP(stream__close) struct stream stream = { 0 };
	struct stat file;
	int error, kind;

	if (fd < 0 || fstat(fd, &file))
		return log__errno("cannot read %s", path);
	if (!S_ISREG(file.st_mode) || !file.st_size)
		return log__fail(EINVAL, "%s is %s", path,
				 S_ISREG(file.st_mode) ? "empty" : "not a file");
	if (ui_has_zstd)
		return take_fd(&fd);
	error = stream__open(&stream, fd, path);
	if (error)
		return error;
	kind = import__recognise(&stream);
	if (kind < 0)
		return kind;
	return kind == FILE_WEFT ? recompress(path) : take_fd(&fd);
}

static int listen_for_ui(const struct viewer_options *options, uint16_t *port)
{
	int listener;

	*port = options->port ? options->port : UI_PORT;
	listener = server__listen(port);
	if (listener == -EADDRINUSE && !options->port && !is_url(options->ui)) {
		*port = 0;
		listener = server__listen(port);
	}
	if (listener < 0)
		return log__fail(-listener, "cannot listen on 127.0.0.1:%u: %s%s", *port,
				 strerror(-listener),
				 listener == -EADDRINUSE
					 ? "; another `weft open` or a trace processor may hold it"
					 : "");
	return listener;
}

static bool start_browser(const char *url)
{
	const char *chosen = getenv("BROWSER");
	bool is_chosen = chosen && *chosen;
	char *argv[] = { is_chosen ? (char *)chosen : "xdg-open", (char *)url, NULL };
	pid_t pid;

	return (is_chosen || getenv("DISPLAY") || getenv("WAYLAND_DISPLAY")) &&
	       posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ) == 0;
}

static void announce(const struct viewer_options *options, const struct site *site)
{
	uint16_t port = site->port;
	char url[PATH_MAX], here[32], host[HOST_NAME_MAX + 1] = "HOST";
	const char *ui = site->ui_folder ? here : options->ui;

	snprintf(here, sizeof(here), "http://127.0.0.1:%u", port);
	snprintf(url, sizeof(url), "%s%s#!/?url=%s%s", ui, ui[strlen(ui) - 1] == '/' ? "" : "/",
		 here, site->trace_path);
	printf("%s\n", url);
	fflush(stdout);
	gethostname(host, sizeof(host) - 1);
	if (options->no_browser || !start_browser(url))
		log__print("open that URL in a browser. From another machine, first run: ssh -L "
			   "%u:127.0.0.1:%u %s",
			   port, port, host);
	log__print(site->ui_folder ? "serving until Ctrl-C"
				   : "waiting for the UI to fetch the trace");
}

/*
 * The path starts with a secret, since every user of the machine can reach loopback. The
 * file's name follows, for the UI to show.
 */
static int make_secret_path(const char *trace, char path[TRACE_PATH_SIZE])
{
	uint8_t token[TOKEN_BYTES];
	char *next = path;

	if (getentropy(token, sizeof(token)))
		return log__errno("cannot make a secret for the URL");
	*next++ = '/';
	for (size_t i = 0; i < sizeof(token); i++)
		next += snprintf(next, 3, "%02x", token[i]);
	*next++ = '/';
	snprintf(next, NAME_MAX + 1, "%s", basename(trace));
	for (; *next; next++)
		if (!isalnum((unsigned char)*next) && !strchr("._-", *next))
			*next = '_';
	return 0;
}

/* A browser and a server have no need of root. */
static int drop_sudo(void)
{
	CLEANUP(account__free) struct account caller = { 0 };
	int error = account__of_caller(&caller);

	return error ? error : account__become(&caller);
}

int viewer__open(const struct viewer_options *options)
{
	char folder[PATH_MAX] = "", origin[PATH_MAX], trace_path[TRACE_PATH_SIZE];
	AUTO_CLOSE int trace_fd = -1, listener = -1;
	struct site site = { .trace_path = trace_path };
	int error = drop_sudo();
	bool ui_has_zstd;

	if (is_url(options->ui)) {
		const char *host = strstr(options->ui, "//") + 2;

		snprintf(origin, sizeof(origin), "%.*s",
			 (int)(host + strcspn(host, "/?#\r\n") - options->ui), options->ui);
		site.ui_origin = origin;
	} else if (!error) {
		error = find_folder(options->ui, folder);
		site.ui_folder = folder;
	}
	if (!error)
		error = make_secret_path(options->trace, trace_path);
	if (error)
		return error;
	ui_has_zstd = !site.ui_folder || version_of(folder) >= FIRST_UI_WITH_ZSTD;
	trace_fd = open_trace(options->trace, ui_has_zstd);
	if (trace_fd < 0)
		return trace_fd;
	site.trace_fd = trace_fd;
	listener = listen_for_ui(options, &site.port);
	if (listener < 0)
		return listener;
	announce(options, &site);
	return server__run(listener, &site);
}
