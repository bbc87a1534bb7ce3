#include "commands/why/path_track.h"

#include "base/log.h"
#include "base/units.h"
#include "commands/convert/job.h"
#include "report/phrases.h"
#include "report/why/sentences.h"

/* Subjects that overlap get a track each. */
#define MAX_LANES 64
#define TRACK_NAME "Critical path"
#define CATEGORY "path"
/* Imported flows count up from 1. */
#define FIRST_FLOW (1ULL << 60)
#define LABEL_SIZE 256

enum edge_level {
	LEVEL_SUBJECT,
	LEVEL_SEGMENT,
	LEVEL_VISIT, /* the path's stay on one thread, which is drawn under that thread */
};

struct edge {
	uint64_t ts;
	uint64_t flow_in, flow_out; /* or 0 */
	const struct name *name;    /* of a subject */
	struct path_segment segment;
	uint16_t lane;
	uint8_t level, type;
};

struct drawing {
	const struct explanation *explanation;
	struct graph *graph;
	struct sorter edges;
	int64_t edge_count;
	/* While edges are made. */
	struct edge visit;
	uint64_t last_flow;
	/* While they are written. */
	const struct edge *next;
	struct idmap tracks; /* ids, by lane and thread */
	uint32_t group, last_track;
	uint64_t last_ts;
};

static void add_edge(struct drawing *drawing, struct edge edge, enum app_type type, uint64_t ts)
{
	struct sort_key key = { (int64_t)ts, drawing->edge_count++, 0 };
	void *record = NULL;

	edge.ts = ts;
	edge.type = type;
	graph__check(drawing->graph, sorter__add(&drawing->edges, key, sizeof(edge), &record));
	if (!drawing->graph->error)
		memcpy(record, &edge, sizeof(edge));
}

static void add_slice(struct drawing *drawing, const struct edge *edge)
{
	add_edge(drawing, *edge, APP_BEGIN, edge->segment.range.start_ns);
	add_edge(drawing, *edge, APP_END, edge->segment.range.end_ns);
}

/* Perfetto takes a slice at the very time of a birth for one of an earlier thread of that id. */
static void add_visit(struct drawing *drawing)
{
	struct edge visit = drawing->visit;
	struct time_range *range = &visit.segment.range;

	range->start_ns = MAX(range->start_ns,
			      graph__thread(drawing->graph, visit.segment.thread).described_ns);
	range->start_ns = MIN(range->start_ns, range->end_ns);
	add_slice(drawing, &visit);
}

static void add_segment(void *context, const struct path_segment *segment)
{
	struct drawing *drawing = context;
	struct edge *visit = &drawing->visit;

	add_slice(
		drawing,
		&(struct edge){ .segment = *segment, .lane = visit->lane, .level = LEVEL_SEGMENT });
	if (segment->thread == visit->segment.thread) {
		visit->segment.range.end_ns = segment->range.end_ns;
		return;
	}
	if (visit->segment.thread) {
		visit->flow_out = ++drawing->last_flow;
		add_visit(drawing);
	}
	*visit = (struct edge){ .flow_in = visit->flow_out,
				.segment = *segment,
				.lane = visit->lane,
				.level = LEVEL_VISIT };
}

static void add_subject(struct drawing *drawing, const struct path_subject *subject, uint16_t lane)
{
	struct edge whole = { .name = subject->name, .lane = lane, .level = LEVEL_SUBJECT };

	drawing->visit = (struct edge){ .lane = lane };
	add_edge(drawing, whole, APP_BEGIN, subject->start_ns);
	explanation__play(drawing->explanation, subject, add_segment, drawing);
	if (drawing->visit.segment.thread)
		add_visit(drawing);
	add_edge(drawing, whole, APP_END, subject->end_ns);
}

static void sort_by_start(const struct drawing *drawing, struct sorter *subjects)
{
	for (uint64_t place = 0; place < drawing->explanation->chosen.count; place++) {
		struct path_subject subject = explanation__subject(drawing->explanation, place);
		struct sort_key key = { (int64_t)subject.start_ns, (int64_t)place, 0 };
		void *record = NULL;

		graph__check(drawing->graph, sorter__add(subjects, key, sizeof(subject), &record));
		if (drawing->graph->error)
			return;
		memcpy(record, &subject, sizeof(subject));
	}
	graph__check(drawing->graph, sorter__rewind(subjects));
}

static void make_edges(struct drawing *drawing)
{
	CLEANUP(sorter__free) struct sorter subjects = { 0 };
	uint64_t busy_until[MAX_LANES] = { 0 }, left_out = 0;
	const void *record;
	int result = 0;

	sort_by_start(drawing, &subjects);
	while (!drawing->graph->error && (result = sorter__next(&subjects, &record)) > 0) {
		const struct path_subject *subject = record;
		uint16_t lane = 0;

		while (lane < MAX_LANES && busy_until[lane] > subject->start_ns)
			lane++;
		left_out += lane == MAX_LANES;
		if (lane == MAX_LANES)
			continue;
		busy_until[lane] = subject->end_ns;
		add_subject(drawing, subject, lane);
	}
	graph__check(drawing->graph, result);
	if (left_out)
		log__warn("the paths of %s subjects are not drawn, since %d others overlap them; "
			  "choose fewer with --slowest",
			  units__count(left_out).text, MAX_LANES);
}

static void advance(struct drawing *drawing)
{
	const void *record = NULL;
	int result = drawing->graph->error ? 0 : sorter__next(&drawing->edges, &record);

	graph__check(drawing->graph, result);
	drawing->next = result > 0 ? record : NULL;
}

/* Perfetto shows a group above the processes, whereas it hides a lone track among others. */
static int add_group(struct drawing *drawing, const struct sink *sink, struct event event)
{
	struct app_track group = { .id = ++drawing->last_track, .name = TRACK_NAME };

	drawing->group = group.id;
	event.kind = EVENT_APP_TRACK;
	event.track = &group;
	return sink__put(sink, &event);
}

/* Perfetto draws no arrow between hosts, so a merged trace has its threads in the path's group.
 */
static int need_track(struct drawing *drawing, const struct sink *sink, struct event event,
		      const struct graph_thread *thread, uint32_t *id)
{
	const struct trace_header *headers = drawing->explanation->survey->headers;
	const struct edge *edge = drawing->next;
	bool is_visit = edge->level == LEVEL_VISIT;
	uint64_t key = (uint64_t)(is_visit ? edge->segment.thread : 0) * MAX_LANES + edge->lane;
	struct app_track track = { .name = TRACK_NAME, .parent = drawing->group };
	struct path_text name;

	*id = (uint32_t)(uintptr_t)idmap__get(&drawing->tracks, key);
	if (*id)
		return 0;
	*id = track.id = ++drawing->last_track;
	if (is_visit && headers->host_count > 1) {
		struct path_task task = path_task__of(drawing->graph, edge->segment.thread);

		name = path_sentences__task(&task, headers);
		track.name = name.text;
	} else if (is_visit) {
		track.parent = 0;
		track.pid = thread->pid;
		track.tid = thread->tid;
	}
	if (idmap__put(&drawing->tracks, key, (void *)(uintptr_t)*id))
		return log__out_of_memory();
	event.kind = EVENT_APP_TRACK;
	event.track = &track;
	return sink__put(sink, &event);
}

static void add_text(struct buffer *args, const char *key, const char *text)
{
	app_args__add(args, (struct app_arg){ .key = key, .type = APP_ARG_TEXT, .text = text });
}

static void describe_segment(const struct drawing *drawing, const struct graph_thread *thread,
			     char label[LABEL_SIZE], struct buffer *args)
{
	const struct path_segment *segment = &drawing->next->segment;
	union resource_space space;
	const struct resource *resource = graph__resource(drawing->graph, segment->lock, &space);

	snprintf(label, LABEL_SIZE, "%s: %s", thread->name, part_phrases[segment->part]);
	app_args__add(args, (struct app_arg){ .key = "tid", .number = thread->tid });
	add_text(args, "host", drawing->explanation->survey->headers[thread->host].host);
	add_text(args, "part", part_names[segment->part]);
	if (resource)
		add_text(args, "lock", resource->name);
	resource = graph__resource(drawing->graph, segment->resource, &space);
	if (resource) {
		add_text(args, "kind", resource_kind_names[resource->kind]);
		add_text(args, "resource", resource->name);
	}
}

static int write_edge(struct drawing *drawing, const struct sink *sink)
{
	const struct edge *edge = drawing->next;
	struct graph_thread thread = graph__thread(drawing->graph, edge->segment.thread);
	struct event event = { .ts = MAX(edge->ts, drawing->last_ts), .kind = EVENT_APP };
	struct app_event app = {
		.at_ns = edge->ts, .type = edge->type, .name = "", .category = ""
	};
	CLEANUP(buffer__free) struct buffer args = { 0 };
	char label[MAX_NAME_LENGTH + LABEL_SIZE] = "on the critical path";
	uint64_t flows[2], flow_count = 0;
	int error = drawing->group ? 0 : add_group(drawing, sink, event);

	if (!error)
		error = need_track(drawing, sink, event, &thread, &app.track);
	if (edge->type == APP_BEGIN) {
		if (edge->level == LEVEL_SUBJECT)
			snprintf(label, sizeof(label), "path of %s", edge->name->text);
		else if (edge->level == LEVEL_SEGMENT)
			describe_segment(drawing, &thread, label, &args);
		if (edge->flow_out)
			flows[flow_count++] = edge->flow_out;
		if (edge->flow_in)
			flows[flow_count++] = edge->flow_in;
		app.name = label;
		app.category = CATEGORY;
		app.args = bytes__of(&args);
		app.flows = (struct bytes){ (const uint8_t *)flows, flow_count * sizeof(*flows) };
		app.ending_flows = edge->flow_in != 0;
	}
	event.app = &app;
	return error ? error : sink__put(sink, &event);
}

/* A track can hang under a thread only once the writer has the whole of its description. */
static bool describes_a_task(const struct event *event)
{
	return event->kind == EVENT_FORK || event->kind == EVENT_PROCESS ||
	       event->kind == EVENT_THREAD || event->kind == EVENT_THREAD_END;
}

static int write_edges_before(void *context, const struct event *event, const struct sink *sink)
{
	struct drawing *drawing = context;
	uint64_t until = event->kind == EVENT_END ? UINT64_MAX : event->ts;

	if (event->kind == EVENT_WATERMARK)
		until = 0;
	while (drawing->next && drawing->next->ts < until && !describes_a_task(event)) {
		graph__check(drawing->graph, write_edge(drawing, sink));
		advance(drawing);
	}
	drawing->last_ts = MAX(drawing->last_ts, event->ts);
	return drawing->graph->error;
}

int path_track__write(const char *output, struct timeline *timeline,
		      const struct explanation *explanation)
{
	struct drawing drawing = { .explanation = explanation,
				   .graph = explanation->survey->graph,
				   .last_flow = FIRST_FLOW,
				   .last_track = explanation->survey->last_app_track };
	struct export_job job = { .output = output, .additions = { write_edges_before, &drawing } };

	make_edges(&drawing);
	if (!drawing.graph->error)
		graph__check(drawing.graph, sorter__rewind(&drawing.edges));
	advance(&drawing);
	if (!drawing.graph->error)
		graph__check(drawing.graph, export_job__write(&job, timeline));
	sorter__free(&drawing.edges);
	idmap__clear(&drawing.tracks, NULL);
	return drawing.graph->error;
}
