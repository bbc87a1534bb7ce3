/* Opens the files that weft wrote, and learns their hosts and clocks. */
#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "timeline/plan.h"

int recordings__open_part(const struct part *part, struct names *names, struct part_reader *reader)
{
	const struct input *input = &part->input;

	*reader = (struct part_reader){ input->fd > 0 ? fcntl(input->fd, F_DUPFD_CLOEXEC, 0)
						      : open(input->path, O_RDONLY | O_CLOEXEC),
					NULL };
	if (reader->fd < 0 || lseek(reader->fd, 0, SEEK_SET))
		return log__errno("cannot read %s", input->path);
	return trace_reader__open(reader->fd, input->path, names, &reader->trace);
}

void recordings__close_part(struct part_reader *reader)
{
	trace_reader__close(reader->trace);
	reader->trace = NULL;
	close_fd(&reader->fd);
}

static bool is_time(uint64_t ns)
{
	return ns < MAX_TIME_NS / 2;
}

/* Returns whether the part has any event. A recording's first is a reading of its clocks. */
static int read_clocks(struct part *part, struct trace_reader *reader)
{
	uint64_t missing = part->headers->host_count;
	const struct event *event;
	bool has_events = false;
	int found = 0;

	while (missing && (found = trace_reader__next(reader, &event)) > 0) {
		has_events = true;
		if (event->kind != EVENT_CLOCKS || part->clocks[event->host].are_known ||
		    !is_time(event->clocks.boot_ns) || !is_time(event->clocks.monotonic_ns) ||
		    !is_time(event->clocks.realtime_ns))
			continue;
		part->clocks[event->host] = (struct clock_offsets){
			true, (int64_t)(event->clocks.boot_ns - event->clocks.monotonic_ns),
			(int64_t)(event->clocks.boot_ns - event->clocks.realtime_ns)
		};
		missing--;
	}
	return found < 0 ? found : has_events;
}

static int describe_part(struct timeline *timeline, struct part *part)
{
	CLEANUP(recordings__close_part) struct part_reader reader;
	int error = recordings__open_part(part, timeline->names, &reader);
	const struct trace_header *headers = error ? NULL : trace_reader__header(reader.trace);
	size_t count = error ? 0 : headers->host_count;

	if (error)
		return error;
	part->headers = arena__copy(&timeline->texts, headers, count * sizeof(*headers));
	part->clocks = arena__alloc(&timeline->texts, count * sizeof(*part->clocks));
	part->hosts = arena__alloc(&timeline->texts, count * sizeof(*part->hosts));
	if (!part->headers || !part->clocks || !part->hosts)
		return log__out_of_memory();
	memset(part->clocks, 0, count * sizeof(*part->clocks));
	part->start_ns = trace_header__start(headers);
	return read_clocks(part, reader.trace);
}

int timeline__add_recording(struct timeline *timeline, const struct input *input, bool takes_fd)
{
	struct part part = { .input = *input, .owns_fd = takes_fd };
	int result = describe_part(timeline, &part);

	if (result > 0 && buffer__append(&timeline->parts, &part, sizeof(part)))
		result = log__out_of_memory();
	if (result == 0)
		log__warn("%s was cut short before its first event", input->path);
	if (result <= 0 && part.owns_fd)
		close(part.input.fd);
	return MIN(result, 0);
}
