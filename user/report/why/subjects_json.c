#include "report/why/subjects_json.h"

#include "report/why/summary_json.h"

#define PAGE_SUBJECTS 10
#define PAGE_COLUMNS 1500

struct path_writer {
	struct json *json;
	const struct path_survey *survey;
	struct path_subject subject;
	uint64_t grid_ns; /* that times are rounded to; or 0 */
};

static uint64_t on_grid(const struct path_writer *writer, uint64_t ts)
{
	uint64_t offset = ts - writer->subject.start_ns;

	if (!writer->grid_ns || ts == writer->subject.end_ns)
		return ts;
	return ts - offset % writer->grid_ns;
}

static void write_segment(void *context, const struct path_segment *segment)
{
	const struct path_writer *writer = context;
	struct graph *graph = writer->survey->graph;
	uint64_t start_ns = on_grid(writer, segment->range.start_ns);
	uint64_t end_ns = on_grid(writer, segment->range.end_ns);
	struct json *json = writer->json;
	const struct resource *lock;
	union resource_space space;
	struct path_task task;

	if (start_ns == end_ns)
		return;
	task = path_task__of(graph, segment->thread);
	if (!segment->thread)
		task.host = writer->subject.host;
	json__object(json, NULL);
	path_json__task(json, &task, writer->survey->headers);
	json__integer(json, "start_ns", start_ns);
	json__integer(json, "duration_ns", end_ns - start_ns);
	json__text(json, "part", part_names[segment->part]);
	path_json__resource(json, graph__resource(graph, segment->resource, &space));
	lock = graph__resource(graph, segment->lock, &space);
	if (lock)
		json__text(json, "lock", lock->name);
	if (segment->has_timed_out)
		json__bool(json, "timed_out", true);
	if (segment->untraced_waker) {
		task = path_task__of(graph, segment->untraced_waker);
		json__object(json, "ended_by");
		path_json__task(json, &task, writer->survey->headers);
		json__end_object(json);
	}
	json__end_object(json);
}

static void count_segment(void *count, const struct path_segment *segment)
{
	(void)segment;
	++*(uint64_t *)count;
}

/* Each column goes to the segment at its end, so that short ones get their true share. */
static uint64_t choose_grid(const struct explanation *explanation,
			    const struct path_subject *subject)
{
	uint64_t count = 0;

	explanation__play(explanation, subject, count_segment, &count);
	return count > PAGE_COLUMNS ? path_subject__duration(subject) / PAGE_COLUMNS : 0;
}

void why_subjects__write(struct json *json, const struct explanation *explanation, bool for_page)
{
	const struct path_survey *survey = explanation->survey;
	uint64_t count = MIN(explanation->chosen.count, for_page ? PAGE_SUBJECTS : UINT64_MAX);

	json__array(json, "subjects");
	for (uint64_t place = 0; place < count && !survey->graph->error; place++) {
		struct path_writer writer = { json, survey,
					      explanation__subject(explanation, place), 0 };
		const struct path_subject *subject = &writer.subject;

		if (survey->graph->error)
			break;
		if (for_page)
			writer.grid_ns = choose_grid(explanation, subject);
		json__object(json, NULL);
		json__text(json, "name",
			   name__shown(subject->name, subject->kind == SUBJECT_SYSCALL));
		json__text(json, "host", survey->headers[subject->host].host);
		json__integer(json, "tid", subject->tid);
		json__integer(json, "start_ns", subject->start_ns);
		json__integer(json, "duration_ns", path_subject__duration(subject));
		json__bool(json, "unfinished", subject->is_unfinished);
		if (for_page)
			json__integer(json, "grid_ns", writer.grid_ns);
		json__array(json, "path");
		explanation__play(explanation, subject, write_segment, &writer);
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}
