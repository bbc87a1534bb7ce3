#include "commands/record/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "base/util.h"
#include "timeline/export.h"

struct dumper dumper__init(struct piece_files files, struct compression compression)
{
	return (struct dumper){ .files = files, .compression = compression };
}

struct reason_mark {
	const struct dump_request *request; /* NULL once it is written */
	uint64_t ts;
};

/* A dump says why it was written in a mark of its own, which viewers show and merging keeps. */
static int put_reason(void *context, const struct event *next, const struct sink *sink)
{
	struct reason_mark *mark = context;
	const struct dump_request *request = mark->request;
	struct arg args[2];

	if (!request || (next->ts < mark->ts && next->kind != EVENT_END))
		return 0;
	mark->request = NULL;
	args[0] = arg__text(NAME_REASON, request->clause ? request->clause : request->reason);
	args[1] = arg__int(NAME_TID, request->tid);
	return sink__put(sink, &(struct event){ .kind = EVENT_INSTANT,
						.ts = MIN(mark->ts, next->ts),
						.slice = { .name = &known_names[NAME_FLIGHT_DUMP],
							   .kind = SLICE_MARK,
							   .lane = INSTANT_LANE,
							   .args = args,
							   .arg_count = request->tid ? 2 : 1 } });
}

/* A dump that fails half-way keeps its whole chunks. */
static int write_dump(struct dumper *dumper, struct timeline *timeline)
{
	struct output *output = &dumper->files.output;
	uint64_t start_ns = timeline__headers(timeline)->start_ns, events;
	const struct dump_request *request = &dumper->request;
	struct cut cut = { .from_ns = request->from_ns - MIN(request->from_ns, start_ns),
			   .to_ns = request->to_ns - MIN(request->to_ns, start_ns),
			   .shortens_blocks = true };
	/* The cap on memory may have pushed the moment out, and then the mark follows the
	 * checkpoint. */
	struct reason_mark mark = { request, MAX(request->reason_ns,
						 timeline__headers(timeline)->resumes_ns + 1) };
	int error = piece_files__open(&dumper->files), commit_error = 0;
	off_t size;

	if (error)
		return error;
	error = export__write(timeline, &cut, &perfetto_format,
			      &(struct export_target){ .fd = output->fd,
						       .name = output->path,
						       .compression = dumper->compression,
						       .additions = { put_reason, &mark } },
			      &events);
	size = lseek(output->fd, 0, SEEK_END);
	if (size > 0)
		commit_error = piece_files__commit(&dumper->files);
	if (!error && !commit_error)
		log__print("wrote %s (%s): %s", output->path, units__size((uint64_t)size).text,
			   request->reason);
	return error ? error : commit_error;
}

static void drop_inputs(struct dumper *dumper)
{
	vector__for_each (&dumper->inputs, input)
		close_fd(&input->fd);
	vector__free(&dumper->inputs);
}

static void *run(void *argument)
{
	struct dumper *dumper = argument;
	struct timeline *timeline;
	int error;

	/* Only the collector needs more than a fair share. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), 0);
	error = timeline__open(dumper->inputs.items, dumper->inputs.count, &timeline);
	if (!error)
		error = write_dump(dumper, timeline);
	timeline__close(timeline);
	drop_inputs(dumper);
	if (error)
		output__close(&dumper->files.output);
	dumper->error = error ? error : piece_files__finish(&dumper->files);
	dumper->is_busy = false;
	return NULL;
}

static int add_input(struct dumper *dumper, const struct segment *segment)
{
	struct input *input = vector__add(&dumper->inputs);

	/* An input takes descriptor 0 to mean none. */
	if (input)
		*input = (struct input){ .path = "the flight recorder",
					 .fd = fcntl(segment->fd, F_DUPFD_CLOEXEC,
						     STDIN_FILENO + 1) };
	if (!input || input->fd < 0)
		return log__errno("cannot hand the flight recorder's memory over");
	return 0;
}

int dumper__start(struct dumper *dumper, const struct segment_vector *segments,
		  const struct dump_request *request)
{
	int error = dumper__wait(dumper);

	for (size_t i = 0; i < segments->count && !error; i++)
		error = add_input(dumper, &segments->items[i]);
	dumper->request = *request;
	dumper->is_busy = !error;
	if (!error)
		error = thread__start("weft-dump", run, dumper, &dumper->thread);
	dumper->has_thread = !error;
	if (error)
		drop_inputs(dumper);
	return error;
}

int dumper__wait(struct dumper *dumper)
{
	if (dumper->has_thread)
		pthread_join(dumper->thread, NULL);
	dumper->has_thread = false;
	return dumper->error;
}
