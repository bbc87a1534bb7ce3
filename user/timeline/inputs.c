/* Finds the files, recognises each, and imports those that weft did not write. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/temporary.h"
#include "base/units.h"
#include "base/util.h"
#include "formats/import.h"
#include "timeline/plan.h"
#include "timeline/rolling_logs.h"

#define MAX_FOLDER_DEPTH 16

int inputs__open_part(const struct part *part, struct names *names, struct part_reader *reader)
{
	const struct input *input = &part->input;

	*reader = (struct part_reader){ input->fd > 0 ? fcntl(input->fd, F_DUPFD_CLOEXEC, 0)
						      : open(input->path, O_RDONLY | O_CLOEXEC),
					NULL };
	if (reader->fd < 0 || lseek(reader->fd, 0, SEEK_SET))
		return log__errno("cannot read %s", input->path);
	return trace_reader__open(reader->fd, input->path, names, &reader->trace);
}

void inputs__close_part(struct part_reader *reader)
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
	CLEANUP(inputs__close_part) struct part_reader reader;
	int error = inputs__open_part(part, timeline->names, &reader);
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

/* A part is read more than once, which a pipe or a compressed file does not allow. */
static int copy_to_temporary(struct stream *stream)
{
	AUTO_CLOSE int fd = temporary__open();
	int error = MIN(fd, 0);

	while (!error && stream->window.size) {
		if (io__write_all(fd, stream->window.data, stream->window.size))
			return log__errno("cannot write a temporary file; set TMPDIR");
		stream__skip(stream, stream->window.size);
		error = stream__fill(stream, 1);
	}
	return error ? error : take_fd(&fd);
}

static int add_part(struct timeline *timeline, const struct input *input,
		    struct stream *unrepeatable)
{
	struct part part = { .input = *input, .owns_fd = unrepeatable };
	int result;

	if (unrepeatable && (part.input.fd = copy_to_temporary(unrepeatable)) < 0)
		return part.input.fd;
	result = describe_part(timeline, &part);
	if (result > 0 && buffer__append(&timeline->parts, &part, sizeof(part)))
		result = log__out_of_memory();
	if (result == 0)
		log__warn("%s was cut short before its first event", input->path);
	if (result <= 0 && part.owns_fd)
		close(part.input.fd);
	return MIN(result, 0);
}

static void warn_of_flaws(const struct app_trace *trace)
{
	if (trace->bad_strings)
		log__warn("%s is not in UTF-8 throughout; strings whose stray bytes are shown as "
			  "\\xNN: %s",
			  trace->path, units__count(trace->bad_strings).text);
	if (trace->is_torn)
		log__warn("%s was cut short; this takes the events before the cut", trace->path);
	if (trace->caveat)
		log__warn("%s %s", trace->path, trace->caveat);
	for (size_t i = 0; i < MAX_SKIP_REASONS && trace->skips[i].what; i++)
		log__warn("%s: left out %s: %s", trace->path, trace->skips[i].what,
			  units__count(trace->skips[i].count).text);
}

static int add_app(struct timeline *timeline, const struct input *input, struct stream *stream,
		   enum file_kind kind, bool was_named)
{
	struct app_input app = { .input = *input };
	int error = import__read(stream, kind, input->unit_ns ? input->unit_ns : (int64_t)NS_PER_US,
				 &app.trace);

	if (!error)
		warn_of_flaws(app.trace);
	if (!error && app.trace->item_count) {
		if (!buffer__append(&timeline->apps, &app, sizeof(app)))
			return 0;
		error = log__out_of_memory();
	} else if (!error && was_named) {
		error = log__fail(EINVAL,
				  app.trace->format ? "%s holds no event that weft can use"
						    : "%s is JSON, but has no \"traceEvents\" and "
						      "is not a Spark event log",
				  input->path);
	} else if (!error) {
		log__warn("%s holds no event, and is left out", input->path);
	}
	app_trace__destroy(app.trace);
	return error;
}

static int add_file(struct timeline *timeline, const struct input *input, int fd, bool can_reopen,
		    bool was_named)
{
	CLEANUP(stream__close) struct stream stream;
	int error = stream__open(&stream, fd, input->path);
	int kind = error ? error : import__recognise(&stream);
	const char *fault =
		stream.window.size
			? "is not a weft or Perfetto trace, Chrome JSON or a Spark event log, "
			  "judging from byte 0"
			: "is empty";

	if (kind < 0)
		return kind;
	if (!stream.window.size && rolling_logs__is_status(input->path))
		return 0;
	if (can_reopen && rolling_logs__is_part(input->path, bytes__of(&stream.window)))
		return rolling_logs__add(timeline, input);
	if (kind == FILE_WEFT)
		return add_part(timeline, input,
				can_reopen && !stream.is_compressed ? NULL : &stream);
	if (kind != FILE_UNKNOWN)
		return add_app(timeline, input, &stream, kind, was_named);
	if (was_named)
		return log__fail(EINVAL, "%s %s", input->path, fault);
	log__warn("%s %s; it is left out", input->path, fault);
	return 0;
}

static int is_wanted(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && !(suffix && strcmp(suffix, ".old") == 0);
}

static bool is_same_file(const struct stat *file, const char *path)
{
	struct stat other;

	return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

static int add_path(struct timeline *timeline, const struct input *input, const char *output,
		    int depth);

static int add_folder(struct timeline *timeline, const struct input *folder, const char *output,
		      int depth)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder->path, &entries, is_wanted, versionsort);
	int error = count < 0 ? log__errno("cannot read %s", folder->path) : 0;

	for (int i = 0; i < count; i++) {
		struct input input = *folder;
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s%s%s", folder->path,
			 folder->path[strlen(folder->path) - 1] == '/' ? "" : "/",
			 entries[i]->d_name);
		free(entries[i]);
		input.path = arena__strdup(&timeline->texts, path);
		if (!error)
			error = input.path ? add_path(timeline, &input, output, depth + 1)
					   : log__out_of_memory();
	}
	return error;
}

static int add_path(struct timeline *timeline, const struct input *input, const char *output,
		    int depth)
{
	AUTO_CLOSE int fd = -1;
	struct stat file;

	if (stat(input->path, &file))
		return log__errno("cannot read %s", input->path);
	if (S_ISDIR(file.st_mode))
		return depth < MAX_FOLDER_DEPTH
			       ? add_folder(timeline, input, output, depth)
			       : log__fail(ELOOP, "%s: folders nest too deep", input->path);
	if (depth && (!S_ISREG(file.st_mode) || !file.st_size || is_same_file(&file, output)))
		return 0;
	fd = open(input->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return log__errno("cannot read %s", input->path);
	return add_file(timeline, input, fd, S_ISREG(file.st_mode), !depth);
}

int inputs__add(struct timeline *timeline, const struct input *input, const char *output)
{
	if (input->fd > 0)
		return add_part(timeline, input, NULL);
	if (strcmp(input->path, "-") == 0)
		return add_file(timeline, input, STDIN_FILENO, false, true);
	return add_path(timeline, input, output, 0);
}

int inputs__finish(struct timeline *timeline)
{
	struct app_input *apps = APPS_OF(timeline);
	size_t kept = 0;
	int error = 0;

	for (size_t i = 0; i < APP_COUNT(timeline); i++) {
		if (!error && apps[i].log_parts && !(error = rolling_logs__read(&apps[i])))
			warn_of_flaws(apps[i].trace);
		if (error || apps[i].trace->item_count) {
			apps[kept++] = apps[i];
			continue;
		}
		log__warn("%s holds no event, and is left out", apps[i].input.path);
		app_trace__destroy(apps[i].trace);
	}
	timeline->apps.size = kept * sizeof(*apps);
	return error;
}
