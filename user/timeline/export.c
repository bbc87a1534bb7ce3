#include "timeline/export.h"

#include <errno.h>
#include <signal.h>

#include "base/log.h"
#include "base/output.h"
#include "base/units.h"
#include "base/util.h"

struct writing {
	const struct export_format *format;
	const struct export_target *target;
	struct sink sink;
	uint64_t event_count;
};

static int count_and_write(void *context, const struct event *event)
{
	struct writing *writing = context;

	writing->event_count += event->kind != EVENT_WATERMARK;
	return sink__put(&writing->sink, event);
}

static int begin_writing(void *context, const struct trace_header *headers, struct sink *sink)
{
	struct writing *writing = context;

	*sink = (struct sink){ count_and_write, writing };
	return writing->format->create(writing->target, headers, &writing->sink);
}

int export__write(struct timeline *timeline, const struct cut *cut,
		  const struct export_format *format, const struct export_target *target,
		  uint64_t *event_count)
{
	struct writing writing = { .format = format, .target = target };
	int error = cut__play(cut, timeline, (struct piece_taker){ begin_writing, &writing });

	if (!error)
		error = format->finish(writing.sink.context, writing.event_count);
	format->destroy(writing.sink.context);
	*event_count = writing.event_count;
	return error;
}

static int write_output(const struct export_job *job, struct timeline *timeline,
			struct output *output)
{
	const struct export_format *format = export__format_of(job->output);
	struct export_target target = { output->fd, output->path,
					job->has_compression ? job->compression
							     : DEFAULT_COMPRESSION,
					job->blocked_stacks };
	uint64_t events, hosts = timeline__headers(timeline)->host_count;
	int error;
	off_t size;

	if (format == &chrome_format)
		target.compression.kind =
			export__is_gzip_name(job->output) ? CODEC_DEFLATE : CODEC_NONE;
	error = export__write(timeline, &job->cut, format, &target, &events);
	size = lseek(output->fd, 0, SEEK_END);
	if (!error)
		error = output__commit(output);
	if (!error && output->is_file)
		log__print("wrote %s (%s) from %s events on %s host%s", output->path,
			   units__size((uint64_t)size).text, units__count(events).text,
			   units__count(hosts).text, hosts == 1 ? "" : "s");
	return error;
}

int export__run(const struct export_job *job)
{
	CLEANUP(account__free) struct account caller = { 0 };
	struct output output = NO_OUTPUT;
	struct timeline *timeline = NULL;
	int error = account__of_caller(&caller), close_error;

	/* A failed write should give an error to report, and leave no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	log__hold_warnings();
	if (!error)
		error = timeline__open(BUFFER_ITEMS(&job->inputs, struct input),
				       BUFFER_COUNT(&job->inputs, struct input), job->output,
				       &timeline);
	if (!error)
		error = output__open(&output, job->output, &caller);
	if (!error)
		error = write_output(job, timeline, &output);
	timeline__close(timeline);
	log__release_warnings();
	close_error = output__close(&output);
	return error ? error : close_error;
}
