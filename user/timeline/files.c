#include "timeline/files.h"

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

/* A piece is read more than once, which a pipe or a compressed file does not allow. */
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

static int add_piece(struct plan *plan, const struct input *input, struct stream *unrepeatable)
{
	struct input copy = *input;

	if (!unrepeatable)
		return plan__add_piece(plan, input, false);
	copy.fd = copy_to_temporary(unrepeatable);
	return copy.fd < 0 ? copy.fd : plan__add_piece(plan, &copy, true);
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

static int report_no_events(const char *path, const struct app_trace *trace, bool was_named)
{
	if (!was_named) {
		log__warn("%s holds no event, and is left out", path);
		return 0;
	}
	if (trace->format)
		return log__fail(EINVAL, "%s holds no event that weft can use", path);
	return log__fail(EINVAL,
			 "%s is JSON, but has no \"traceEvents\" and is not a Spark event log",
			 path);
}

static int add_app(struct plan *plan, const struct input *input, struct stream *stream,
		   enum file_kind kind, bool was_named)
{
	int64_t unit_ns = input->unit_ns ? input->unit_ns : (int64_t)NS_PER_US;
	struct app_input app = { .input = *input };
	int error = import__read(stream, kind, unit_ns, &app.trace);

	if (!error) {
		warn_of_flaws(app.trace);
		if (!app.trace->item_count)
			error = report_no_events(input->path, app.trace, was_named);
		else if (vector__append(&plan->apps, app))
			error = log__out_of_memory();
		else
			return 0;
	}
	app_trace__destroy(app.trace);
	return error;
}

static int add_file(struct plan *plan, const struct input *input, int fd, bool can_reopen,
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
	if (can_reopen && rolling_logs__is_piece(input->path, bytes__of(&stream.window)))
		return rolling_logs__add(plan, input);
	if (kind == FILE_WEFT && was_named && (input->host || input->clock || input->unit_ns))
		log__warn(
			"%s is a weft trace, so --host, --clock and --time-unit do not apply to it",
			input->path);
	if (kind == FILE_WEFT)
		return add_piece(plan, input, can_reopen && !stream.is_compressed ? NULL : &stream);
	if (kind != FILE_UNKNOWN)
		return add_app(plan, input, &stream, kind, was_named);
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

static int add_path(struct plan *plan, const struct input *input, const char *output, int depth);

static int add_folder(struct plan *plan, const struct input *folder, const char *output, int depth)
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
		input.path = arena__strdup(&plan->texts, path);
		if (!error)
			error = input.path ? add_path(plan, &input, output, depth + 1)
					   : log__out_of_memory();
	}
	return error;
}

static int add_path(struct plan *plan, const struct input *input, const char *output, int depth)
{
	AUTO_CLOSE int fd = -1;
	struct stat file;

	if (stat(input->path, &file))
		return log__errno("cannot read %s", input->path);
	if (S_ISDIR(file.st_mode))
		return depth < MAX_FOLDER_DEPTH
			       ? add_folder(plan, input, output, depth)
			       : log__fail(ELOOP, "%s: folders nest too deep", input->path);
	if (depth && (!S_ISREG(file.st_mode) || !file.st_size || is_same_file(&file, output)))
		return 0;
	fd = open(input->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return log__errno("cannot read %s", input->path);
	return add_file(plan, input, fd, S_ISREG(file.st_mode), !depth);
}

static int add_input(struct plan *plan, const struct input *input, const char *output)
{
	if (strcmp(input->path, "-") == 0)
		return add_file(plan, input, STDIN_FILENO, false, true);
	return add_path(plan, input, output, 0);
}

/* Imports what had to wait until every input was known. */
static int finish_apps(struct plan *plan)
{
	struct app_input *apps = plan->apps.items;
	size_t kept = 0;
	int error = 0;

	for (size_t i = 0; i < plan->apps.count; i++) {
		if (!error && apps[i].log_pieces.count) {
			error = rolling_logs__read(&apps[i]);
			if (!error)
				warn_of_flaws(apps[i].trace);
		}
		if (error || apps[i].trace->item_count) {
			apps[kept++] = apps[i];
			continue;
		}
		log__warn("%s holds no event, and is left out", apps[i].input.path);
		app_trace__destroy(apps[i].trace);
	}
	plan->apps.count = kept;
	return error;
}

int files__open_timeline(const struct input *inputs, size_t count, const char *output,
			 struct timeline **timeline)
{
	struct plan *plan = plan__create();
	int error = 0;

	*timeline = NULL;
	if (!plan)
		return log__out_of_memory();
	for (size_t i = 0; i < count && !error; i++)
		error = add_input(plan, &inputs[i], output);
	if (!error)
		error = finish_apps(plan);
	if (!error)
		return timeline__create(plan, timeline);
	plan__destroy(plan);
	return error;
}
