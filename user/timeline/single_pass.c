#include "timeline/single_pass.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"
#include "formats/perfetto/read/reader.h"
#include "timeline/files.h"

#define PEEK_BYTES (64 * KIB)

struct single_pass {
	const char *path;
	/* A plain trace is read directly, since a timeline would first copy a pipe to TMPDIR. */
	int fd;
	struct names *names; /* until they are taken */
	struct trace_reader *reader;
	/* Anything else. */
	struct timeline *timeline;
	struct state *state;
};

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

static int open_input(struct single_pass *pass, const char *output)
{
	int error;

	if (pass->fd >= 0) {
		pass->names = names__create();
		if (!pass->names)
			return log__out_of_memory();
		return trace_reader__open(pass->fd, pass->path, pass->names, &pass->reader);
	}
	error = files__open_timeline(&(struct input){ .path = pass->path }, 1, output,
				     &pass->timeline);
	if (error)
		return error;
	pass->state = state__create(timeline__headers(pass->timeline)->host_count);
	return pass->state ? 0 : log__out_of_memory();
}

static int open_pass(const char *path, const char *output, struct single_pass **opened)
{
	struct single_pass *pass = calloc(1, sizeof(*pass));
	int error;

	if (!pass)
		return log__out_of_memory();
	pass->path = path;
	pass->fd = output ? -1 : open_plain_trace(path);
	error = open_input(pass, output);
	if (error)
		single_pass__close(pass);
	else
		*opened = pass;
	return error;
}

int single_pass__open(const char *path, struct single_pass **pass)
{
	return open_pass(path, NULL, pass);
}

int single_pass__open_timeline(const char *path, const char *output, struct single_pass **pass)
{
	return open_pass(path, output, pass);
}

struct timeline *single_pass__timeline(const struct single_pass *pass)
{
	return pass->timeline;
}

void single_pass__close(struct single_pass *pass)
{
	if (!pass)
		return;
	trace_reader__close(pass->reader);
	names__destroy(pass->names);
	close_fd(&pass->fd);
	timeline__close(pass->timeline);
	state__destroy(pass->state);
	free(pass);
}

const struct trace_header *single_pass__headers(const struct single_pass *pass)
{
	return pass->reader ? trace_reader__header(pass->reader)
			    : timeline__headers(pass->timeline);
}

struct state *single_pass__state(const struct single_pass *pass)
{
	return pass->reader ? trace_reader__state(pass->reader) : pass->state;
}

struct names *single_pass__take_names(struct single_pass *pass)
{
	struct names *names = pass->reader ? pass->names : timeline__take_names(pass->timeline);

	pass->names = NULL;
	return names;
}

/* A watermark is no host's event, and would make the first host last as long as any. */
static int drop_watermarks(void *sink, const struct event *event)
{
	return event->kind == EVENT_WATERMARK ? 0 : sink__put(sink, event);
}

int single_pass__play(struct single_pass *pass, struct sink sink)
{
	const struct event *event;
	bool is_whole = false;
	int result = 0;

	if (!pass->reader)
		return timeline__play(pass->timeline, pass->state,
				      (struct sink){ drop_watermarks, &sink });
	while (!result && (result = trace_reader__next(pass->reader, &event)) > 0) {
		is_whole = event->kind == EVENT_END;
		result = sink__put(&sink, event);
	}
	/* Whoever took the names may free them before the pass is closed. */
	trace_reader__settle(pass->reader);
	if (!result && !is_whole)
		log__warn("%s was cut short; this covers its whole chunks", pass->path);
	return result;
}

uint64_t single_pass__damaged_chunks(const struct single_pass *pass)
{
	return pass->reader ? trace_reader__damage(pass->reader).bad_chunks
			    : timeline__damaged_chunks(pass->timeline);
}
