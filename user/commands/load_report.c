#include "commands/load_report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/analysis.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/perfetto/read/reader.h"
#include "timeline/timeline.h"

#define PEEK_BYTES (64 * KIB)

struct loading {
	const char *path, *only_phase, *only_host;
	uint64_t host; /* the place of only_host */
	uint64_t host_last_ts;
	struct analyser *analyser;
	struct sink sink; /* for every event of the trace */
};

/* Returns the host's place in the list, or the length of the list if it is not there. */
static uint64_t find_host(const struct trace_header *headers, const char *name)
{
	uint64_t host = 0;

	while (host < headers->host_count && strcmp(headers[host].host, name) != 0)
		host++;
	return host;
}

static int pass_one_host(void *context, const struct event *event)
{
	struct loading *loading = context;
	struct sink sink = analyser__sink(loading->analyser);
	struct event own = *event;

	own.host = 0;
	if (event->kind == EVENT_END)
		own.ts = loading->host_last_ts;
	else if (event->host == loading->host)
		loading->host_last_ts = event->ts;
	else
		return 0;
	return sink__put(&sink, &own);
}

/* Takes over `names`. If it succeeds, call `finish`. */
static int start(struct loading *loading, const struct trace_header *headers, struct names *names)
{
	struct trace_header alone;

	if (loading->only_host) {
		loading->host = find_host(headers, loading->only_host);
		if (loading->host == headers->host_count) {
			names__destroy(names);
			return log__fail(ENOENT,
					 "the trace has no host named '%s'; `weft report` without "
					 "--host lists them",
					 loading->only_host);
		}
		alone = headers[loading->host];
		alone.host_count = 1;
		headers = &alone;
	}
	loading->analyser = analyser__create(headers, names, loading->only_phase);
	if (!loading->analyser)
		return log__out_of_memory();
	loading->sink = loading->only_host ? (struct sink){ pass_one_host, loading }
					   : analyser__sink(loading->analyser);
	return 0;
}

static int finish(struct loading *loading, int error, uint64_t damaged_chunks,
		  struct report **report)
{
	int last_error = analyser__finish(loading->analyser, report);

	(*report)->damaged_chunks = damaged_chunks;
	return error ? error : last_error;
}

static int load_plain_trace(struct loading *loading, int fd, struct report **report)
{
	struct names *names = names__create();
	struct trace_reader *reader;
	const struct event *event;
	int result = names ? trace_reader__open(fd, loading->path, names, &reader)
			   : log__out_of_memory();

	if (result) {
		names__destroy(names);
		return result;
	}
	result = start(loading, trace_reader__header(reader), names);
	if (!result) {
		while (!result && (result = trace_reader__next(reader, &event)) > 0)
			result = sink__put(&loading->sink, event);
		result = finish(loading, result, trace_reader__damage(reader).bad_chunks, report);
	}
	trace_reader__close(reader);
	if (!result && !(*report)->is_complete)
		log__warn("%s was cut short; this covers its whole chunks", loading->path);
	return result;
}

/* A watermark is no host's event, and would make the first host last as long as any. */
static int pass_events(void *context, const struct event *event)
{
	return event->kind == EVENT_WATERMARK ? 0 : sink__put(context, event);
}

static int load_timeline(struct loading *loading, struct report **report)
{
	struct timeline *timeline;
	int error = timeline__open(&(struct input){ .path = loading->path }, 1, NULL, &timeline);

	if (error)
		return error;
	error = start(loading, timeline__headers(timeline), timeline__take_names(timeline));
	if (!error) {
		error = timeline__play(timeline, (struct sink){ pass_events, &loading->sink });
		error = finish(loading, error, timeline__damaged_chunks(timeline), report);
	}
	timeline__close(timeline);
	return error;
}

/* Reads the next bytes of a file or a pipe, and leaves them to be read again. */
static ssize_t peek(int fd, void *bytes, size_t size)
{
	off_t offset = lseek(fd, 0, SEEK_CUR);
	ssize_t copied;
	int copy[2];

	if (offset >= 0)
		return pread(fd, bytes, size, offset);
	if (pipe2(copy, O_CLOEXEC))
		return -1;
	copied = tee(fd, copy[1], size, 0);
	if (copied > 0)
		copied = read(copy[0], bytes, size);
	close(copy[0]);
	close(copy[1]);
	return copied;
}

/* Returns -1, and prints nothing, for anything else. A named pipe can be opened only once. */
static int open_plain_trace(const char *path)
{
	uint8_t bytes[PEEK_BYTES];
	AUTO_CLOSE int fd = -1;
	struct stat file;
	ssize_t size;

	if (strcmp(path, "-") == 0)
		fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? -1 : peek(fd, bytes, sizeof(bytes));
	if (size > 0 && file_reader__recognises((struct bytes){ bytes, (size_t)size }))
		return take_fd(&fd);
	return -1;
}

int load_report(const char *path, const char *only_phase, const char *only_host,
		struct report **report)
{
	struct loading loading = { .path = path, .only_phase = only_phase, .only_host = only_host };
	/* A timeline would take it too, but would first copy a pipe to TMPDIR. */
	AUTO_CLOSE int fd = open_plain_trace(path);
	int error;

	*report = NULL;
	error = fd >= 0 ? load_plain_trace(&loading, fd, report) : load_timeline(&loading, report);
	if (!error && only_phase && !(*report)->phases.count)
		error = log__fail(
			ENOENT,
			"%s has no phase named '%s'; `weft report` without --phase lists them",
			path, only_phase);
	return error;
}
