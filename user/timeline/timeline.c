#include <errno.h>
#include <sys/resource.h>

#include "base/log.h"
#include "base/util.h"
#include "timeline/plan.h"

static int survey_part(struct timeline *timeline, const struct part *part)
{
	CLEANUP(recordings__close_part) struct part_reader reader;
	int result = recordings__open_part(part, timeline->names, &reader);
	const struct event *event;

	while (!result && (result = trace_reader__next(reader.trace, &event)) > 0) {
		struct host *host = &HOSTS_OF(timeline)[part->hosts[event->host]];

		host->last_ts = MAX(host->last_ts, (int64_t)event->ts + part->offset_ns);
		result = event->kind == EVENT_THREAD ? task_index__add(&host->tasks, event) : 0;
		if (!result && timeline->has_neighbours)
			result = neighbours__note(timeline, part->hosts[event->host], event);
	}
	return result;
}

/* An input that is compressed or imported keeps a temporary file open. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

struct timeline *timeline__create(void)
{
	struct timeline *timeline = calloc(1, sizeof(*timeline));

	if (timeline)
		timeline->names = names__create();
	if (!timeline || !timeline->names) {
		free(timeline);
		return NULL;
	}
	allow_many_files();
	return timeline;
}

int timeline__line_up(struct timeline *timeline)
{
	int error = align__parts(timeline);

	if (!error)
		neighbours__find(timeline);
	/* One file has been through this already. */
	if (!error &&
	    (APP_COUNT(timeline) || (timeline->has_neighbours && PART_COUNT(timeline) > 1)))
		for (size_t i = 0; i < PART_COUNT(timeline) && !error; i++)
			error = survey_part(timeline, &PARTS_OF(timeline)[i]);
	if (!error && APP_COUNT(timeline))
		error = placement__run(timeline);
	return error ? error : align__finish(timeline);
}

int timeline__open(const struct input *inputs, size_t count, struct timeline **opened)
{
	struct timeline *timeline = timeline__create();
	int error = timeline ? 0 : log__out_of_memory();

	for (size_t i = 0; i < count && !error; i++)
		error = timeline__add_recording(timeline, &inputs[i], false);
	if (!error)
		error = timeline__line_up(timeline);
	if (error)
		timeline__close(timeline);
	*opened = error ? NULL : timeline;
	return error;
}

void timeline__close(struct timeline *timeline)
{
	if (!timeline)
		return;
	for (size_t i = 0; i < PART_COUNT(timeline); i++)
		if (PARTS_OF(timeline)[i].owns_fd)
			close(PARTS_OF(timeline)[i].input.fd);
	for (size_t i = 0; i < APP_COUNT(timeline); i++)
		app_trace__destroy(APPS_OF(timeline)[i].trace);
	for (size_t i = 0; i < HOST_COUNT(timeline); i++)
		task_index__free(&HOSTS_OF(timeline)[i].tasks);
	idmap__clear(&timeline->own_marks, NULL);
	buffer__free(&timeline->parts);
	buffer__free(&timeline->apps);
	buffer__free(&timeline->hosts);
	buffer__free(&timeline->headers);
	arena__free(&timeline->texts);
	if (!timeline->has_given_names)
		names__destroy(timeline->names);
	free(timeline);
}

struct names *timeline__take_names(struct timeline *timeline)
{
	timeline->has_given_names = true;
	return timeline->names;
}

uint64_t timeline__damaged_chunks(const struct timeline *timeline)
{
	return timeline->damaged_chunks;
}

const struct trace_header *timeline__headers(const struct timeline *timeline)
{
	return HEADERS_OF(timeline);
}
