#include "timeline/piece.h"

#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

int piece_reader__open(struct piece_reader *reader, const struct piece *piece, struct names *names)
{
	const struct input *input = &piece->input;

	reader->trace = NULL;
	if (input->fd > 0)
		reader->fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
	else
		reader->fd = open(input->path, O_RDONLY | O_CLOEXEC);
	if (reader->fd < 0 || lseek(reader->fd, 0, SEEK_SET))
		return log__errno("cannot read %s", input->path);
	return trace_reader__open(reader->fd, input->path, names, &reader->trace);
}

void piece_reader__close(struct piece_reader *reader)
{
	trace_reader__close(reader->trace);
	reader->trace = NULL;
	close_fd(&reader->fd);
}

static bool is_time(uint64_t ns)
{
	return ns < MAX_TIME_NS / 2;
}

/* Returns whether the piece has any event. A recording's first is a reading of its clocks. */
static int read_clocks(struct piece *piece, struct trace_reader *reader)
{
	uint64_t missing = piece->headers->host_count;
	const struct event *event;
	bool has_events = false;
	int found = 0;

	while (missing && (found = trace_reader__next(reader, &event)) > 0) {
		has_events = true;
		if (event->kind != EVENT_CLOCKS || piece->clocks[event->host].are_known ||
		    !is_time(event->clocks.boot_ns) || !is_time(event->clocks.monotonic_ns) ||
		    !is_time(event->clocks.realtime_ns))
			continue;
		piece->clocks[event->host] = (struct clock_offsets){
			true, (int64_t)(event->clocks.boot_ns - event->clocks.monotonic_ns),
			(int64_t)(event->clocks.boot_ns - event->clocks.realtime_ns)
		};
		missing--;
	}
	return found < 0 ? found : has_events;
}

int piece__describe(struct piece *piece, struct names *names, struct arena *storage)
{
	CLEANUP(piece_reader__close) struct piece_reader reader;
	int error = piece_reader__open(&reader, piece, names);
	const struct trace_header *headers;
	size_t count;

	if (error)
		return error;
	/* Only the start is read. */
	trace_reader__share_threads(reader.trace, NULL);
	headers = trace_reader__header(reader.trace);
	count = headers->host_count;
	piece->headers = arena__copy(storage, headers, count * sizeof(*headers));
	piece->clocks = arena__alloc(storage, count * sizeof(*piece->clocks));
	piece->hosts = arena__alloc(storage, count * sizeof(*piece->hosts));
	if (!piece->headers || !piece->clocks || !piece->hosts)
		return log__out_of_memory();
	memset(piece->clocks, 0, count * sizeof(*piece->clocks));
	piece->start_ns = trace_header__start(headers);
	return read_clocks(piece, reader.trace);
}
