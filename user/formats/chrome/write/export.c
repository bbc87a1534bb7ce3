/* Writes a timeline as Chrome's trace-event JSON: finds each event's row, and puts it there. */
#include <string.h>

#include "base/log.h"
#include "formats/chrome/write/flows.h"
#include "formats/chrome/write/metrics.h"
#include "formats/chrome/write/tasks.h"
#include "model/moment.h"

struct exporter {
	struct chrome_rows rows;
	struct task_rows tasks;
	struct flow_writer flows;
	const struct state *state;
	struct state_slot slot; /* for the row of each track of a source */
	size_t host_count;
	struct metric_rows metrics[]; /* by host */
};

static struct row *cpu_row(struct chrome_rows *rows, const struct event *event, enum row_kind kind)
{
	struct row_key key = { event->host, kind, event->cpu };
	struct row *row = chrome_rows__find(rows, key);
	char name[48];

	if (row)
		return row;
	snprintf(name, sizeof(name), "CPU %u%s", event->cpu,
		 kind == ROW_LOSS ? " lost events" : "");
	return chrome_rows__add(rows, key, chrome_rows__group_pid(rows, event->host, GROUP_CPUS),
				name);
}

static void put_on_cpu(struct exporter *exporter, const struct event *event)
{
	const struct live_thread *next =
		task_rows__thread(&exporter->tasks, event->host, event->switched.next_tid);
	struct chrome_rows *rows = &exporter->rows;
	struct row *cpu = cpu_row(rows, event, ROW_CPU);

	chrome_rows__put_edge(rows, cpu, APP_END, event->ts, NULL);
	if (!event->switched.next_tid)
		return;
	chrome_rows__begin_event(rows, cpu, APP_BEGIN, event->ts,
				 next ? next->info.name : "(unknown)");
	json__object(&rows->file.json, "args");
	json__integer(&rows->file.json, "tid", event->switched.next_tid);
	json__end_object(&rows->file.json);
	chrome_file__end(&rows->file);
}

static struct row *slice_row(struct exporter *exporter, const struct event *event)
{
	struct row *thread = task_rows__slices(
		&exporter->tasks, task_rows__thread(&exporter->tasks, event->host, event->tid));
	const char *name = lane_names[slice_kind__lanes(event->slice.kind)];
	struct row_key key = { .host = event->host, .kind = ROW_LANE };
	struct row *lane;

	if (!event->slice.lane)
		return thread;
	key.id = state__lane_key(exporter->state, event);
	lane = chrome_rows__find(&exporter->rows, key);
	if (lane)
		return lane;
	return chrome_rows__add(
		&exporter->rows, key,
		thread && event->slice.kind == SLICE_FUNCTION
			? thread->ids.pid
			: chrome_rows__group_pid(&exporter->rows, event->host, GROUP_MARKS),
		name ? name : "");
}

static void put_args(struct json *json, const struct arg *args, uint8_t count)
{
	json__object(json, "args");
	for (uint8_t i = 0; i < count; i++) {
		if (args[i].type == ARG_INT)
			json__signed(json, args[i].key->text, args[i].number);
		else
			json__text(json, args[i].key->text,
				   args[i].type == ARG_TEXT ? args[i].text : args[i].name->text);
	}
	json__end_object(json);
}

/* A flow needs an open slice to hold on to, so an instant that has one is a slice of no length. */
static bool needs_a_slice(enum app_type type, bool has_flows)
{
	return has_flows && type != APP_BEGIN && type != APP_END;
}

static int on_slice(struct exporter *exporter, const struct event *event)
{
	bool ends = event->kind == EVENT_SLICE_END, has_flow = !ends && event->slice.flow;
	enum app_type type = event->kind == EVENT_INSTANT ? APP_INSTANT : APP_BEGIN;
	struct row *row = slice_row(exporter, event);
	struct chrome_rows *rows = &exporter->rows;
	uint64_t ts = event__moment(event);
	int error = 0;

	if (ends)
		type = APP_END;
	if (!row || !chrome_rows__begin_event(rows, row, has_flow ? APP_BEGIN : type, ts,
					      ends ? NULL : event->slice.name->text))
		return 0;
	if (!ends)
		json__text(&rows->file.json, "cat", slice_kind_names[event->slice.kind]);
	put_args(&rows->file.json, event->slice.args, event->slice.arg_count);
	chrome_file__end(&rows->file);
	if (has_flow)
		error = flow_writer__put(&exporter->flows, &rows->file,
					 (struct flow_place){ event->host, row->ids, ts },
					 event->slice.flow, false);
	if (needs_a_slice(type, has_flow))
		chrome_rows__put_edge(rows, row, APP_END, ts, NULL);
	return error;
}

static void on_omission(struct chrome_rows *rows, const struct event *event)
{
	struct row_key key = { event->host, ROW_OMISSIONS, 0 };
	struct row *row = chrome_rows__find(rows, key);

	if (!row)
		row = chrome_rows__add(rows, key,
				       chrome_rows__group_pid(rows, event->host, GROUP_MARKS),
				       "Left out");
	chrome_rows__begin_event(rows, row, APP_INSTANT, event->ts,
				 omissions[event->omission.kind].key);
	json__object(&rows->file.json, "args");
	json__integer(&rows->file.json, "count", event->omission.count);
	json__end_object(&rows->file.json);
	chrome_file__end(&rows->file);
}

static bool has_key(const struct source_event *source, const struct name *key)
{
	for (uint8_t i = 0; i < source->arg_count; i++)
		if (source->args[i].key == key)
			return true;
	return false;
}

/* The viewer warns of an argument that both a begin and its end have. */
static void put_args_of_end(struct exporter *exporter, const struct source_event *end)
{
	struct event begin = slice_stack__begin(exporter->state->stack, exporter->state->slice);
	struct arg args[MAX_ARGS];
	uint8_t count = 0;

	for (uint8_t i = 0; i < end->arg_count; i++)
		if (!has_key(begin.source, end->args[i].key))
			args[count++] = end->args[i];
	put_args(&exporter->rows.file.json, args, count);
}

static void on_source(struct exporter *exporter, const struct event *event)
{
	static const enum app_type types[] = {
		[SOURCE_BEGIN] = APP_BEGIN, [SOURCE_END] = APP_END, [SOURCE_INSTANT] = APP_INSTANT
	};
	const struct source_event *source = event->source;
	const struct live_thread *thread =
		task_rows__thread(&exporter->tasks, event->host, event->tid);
	struct row *row = slot_of(exporter->state->track, exporter->slot.track);
	struct chrome_rows *rows = &exporter->rows;
	char title[TRACK_TITLE_SIZE];
	uint64_t pid;

	if (thread)
		pid = chrome_rows__id(event->host, thread->info.pid);
	else
		pid = chrome_rows__group_pid(
			rows, event->host, source->owner == OWNER_CPU ? GROUP_CPUS : GROUP_METRICS);
	/* A counter belongs to a process here, and a row to no thread, so the title names it. */
	if (thread)
		snprintf(title, sizeof(title), "%s %u: %s", thread->info.name, thread->tid,
			 source->track->text);
	else
		event__track_title(event, title);
	if (source->type == SOURCE_COUNTER) {
		chrome_rows__put_counter(rows, pid, event->ts, title, source->value);
		return;
	}
	if (!row->ids.tid)
		row->ids = chrome_rows__pose(rows, pid, title);
	if (!chrome_rows__begin_event(rows, row, types[source->type], event->ts,
				      source->name ? source->name->text : NULL))
		return;
	if (source->type == SOURCE_END) {
		put_args_of_end(exporter, source);
	} else {
		json__text(&rows->file.json, "cat", source->track->text);
		put_args(&rows->file.json, source->args, source->arg_count);
	}
	chrome_file__end(&rows->file);
}

static void on_app_track(struct exporter *exporter, const struct event *event)
{
	const struct app_track *track = event->track;
	struct chrome_rows *rows = &exporter->rows;
	const struct row *parent =
		chrome_rows__find(rows, (struct row_key){ event->host, ROW_APP, track->parent });
	const struct live_thread *thread =
		task_rows__thread(&exporter->tasks, event->host, track->tid);
	const char *owner = NULL;
	char name[1024];
	uint64_t pid;

	if (track->pid)
		pid = chrome_rows__id(event->host, track->pid);
	else
		pid = parent ? parent->ids.pid
			     : chrome_rows__group_pid(rows, event->host, GROUP_IMPORTED);
	if (thread)
		owner = thread->info.name;
	else if (parent && !track->tid)
		owner = parent->name;
	snprintf(name, sizeof(name), "%.400s%s%.400s", owner ? owner : "", owner ? ": " : "",
		 track->name);
	chrome_rows__add(rows, (struct row_key){ event->host, ROW_APP, track->id }, pid, name);
}

static int put_app_flows(struct exporter *exporter, const struct event *event,
			 const struct row *row)
{
	const struct app_event *app = event->app;
	struct flow_place place = { event->host, row->ids, app->at_ns };
	size_t count = app->flows.size / sizeof(uint64_t);
	int error = 0;

	for (size_t i = 0; i < count && !error; i++) {
		uint64_t flow;

		memcpy(&flow, app->flows.data + i * sizeof(flow), sizeof(flow));
		error = flow_writer__put(&exporter->flows, &exporter->rows.file, place, flow,
					 i + app->ending_flows >= count);
	}
	return error;
}

static void put_app_event(struct chrome_rows *rows, struct row *row, enum app_type type,
			  const struct app_event *app)
{
	struct bytes args = app->args;
	struct app_arg arg;

	if (!chrome_rows__begin_event(rows, row, type, app->at_ns, app->name))
		return;
	if (*app->category)
		json__text(&rows->file.json, "cat", app->category);
	json__object(&rows->file.json, "args");
	while (app_args__take(&args, &arg))
		chrome_rows__put_arg(rows, &arg);
	json__end_object(&rows->file.json);
	chrome_file__end(&rows->file);
}

static int on_app(struct exporter *exporter, const struct event *event)
{
	const struct app_event *app = event->app;
	struct chrome_rows *rows = &exporter->rows;
	struct row *row =
		chrome_rows__find(rows, (struct row_key){ event->host, ROW_APP, app->track });
	bool is_widened = needs_a_slice(app->type, app->flows.size);
	int error = 0;

	if (row && app->type == APP_COUNTER)
		chrome_rows__put_counter(rows, row->ids.pid, app->at_ns, row->name, app->value);
	if (!row || app->type >= APP_COUNTER)
		return 0;
	if (app->type != APP_END)
		put_app_event(rows, row, is_widened ? APP_BEGIN : app->type, app);
	if (row->depth)
		error = put_app_flows(exporter, event, row);
	if (app->type == APP_END)
		put_app_event(rows, row, APP_END, app);
	else if (is_widened)
		chrome_rows__put_edge(rows, row, APP_END, app->at_ns, NULL);
	return error;
}

static int consume(void *context, const struct event *event)
{
	struct exporter *exporter = context;
	struct task_rows *tasks = &exporter->tasks;
	struct chrome_rows *rows = &exporter->rows;
	int error = 0;

	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		error = on_slice(exporter, event);
		break;
	case EVENT_SWITCH:
		put_on_cpu(exporter, event);
		task_rows__on_switch(tasks, event);
		break;
	case EVENT_WAKING:
		task_rows__on_waking(tasks, event);
		break;
	case EVENT_FORK:
		task_rows__on_fork(tasks, event);
		break;
	case EVENT_THREAD_STATE:
		task_rows__on_found_state(tasks, event);
		break;
	case EVENT_THREAD:
		task_rows__on_thread(tasks, event);
		break;
	case EVENT_THREAD_END:
		task_rows__on_thread_end(tasks, event);
		break;
	case EVENT_PROCESS:
		chrome_rows__name_process(rows, event->host, event->tid, event->process->argv[0]);
		break;
	case EVENT_END:
		task_rows__put_open_waits(tasks, event->ts);
		break;
	case EVENT_SOURCE:
		on_source(exporter, event);
		break;
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		chrome_rows__put_edge(rows, cpu_row(rows, event, ROW_LOSS),
				      event->kind == EVENT_GAP_BEGIN ? APP_BEGIN : APP_END,
				      event->ts, "Lost events");
		break;
	case EVENT_OMISSION:
		on_omission(rows, event);
		break;
	case EVENT_COUNTER:
		chrome_rows__put_counter(
			rows, chrome_rows__group_pid(rows, event->host, GROUP_MARKS), event->ts,
			event->counter.name->text, event->counter.value);
		break;
	case EVENT_METRICS:
		error = metric_rows__add(&exporter->metrics[event->host], event->metrics);
		break;
	case EVENT_APP_TRACK:
		on_app_track(exporter, event);
		break;
	case EVENT_APP:
		error = on_app(exporter, event);
		break;
	case EVENT_WATERMARK:
		if (ferror(rows->file.stream))
			return log__errno("cannot write %s", rows->file.name);
		break;
	case EVENT_WAIT:
	case EVENT_SAMPLE:
	case EVENT_CLOCKS:
		break;
	}
	return error ? error : rows->error;
}

static int create(const struct export_target *target, const struct trace_header *headers,
		  struct state *state, struct sink *sink)
{
	struct exporter *exporter =
		calloc(1, sizeof(*exporter) + state->host_count * sizeof(exporter->metrics[0]));

	*sink = (struct sink){ consume, exporter };
	if (!exporter)
		return log__out_of_memory();
	exporter->rows.headers = headers;
	exporter->state = state;
	exporter->tasks = task_rows__init(&exporter->rows, state);
	exporter->slot = state__claim(state, (struct slot_sizes){ .track = sizeof(struct row) },
				      SLICES_IGNORED);
	exporter->host_count = state->host_count;
	for (size_t host = 0; host < exporter->host_count; host++)
		metric_rows__init(&exporter->metrics[host], &exporter->rows, (uint16_t)host);
	return chrome_file__open(&exporter->rows.file, target, trace_header__start(headers));
}

static int finish(void *context, uint64_t event_count)
{
	struct exporter *exporter = context;
	int error = 0;

	(void)event_count;
	task_rows__finish(&exporter->tasks);
	for (size_t host = 0; host < exporter->host_count && !error; host++)
		error = metric_rows__finish(&exporter->metrics[host]);
	flow_writer__warn_of_forgotten(&exporter->flows);
	if (!error)
		error = exporter->rows.error;
	return error ? error : chrome_file__finish(&exporter->rows.file);
}

static void destroy(void *context)
{
	struct exporter *exporter = context;

	if (!exporter)
		return;
	for (size_t host = 0; host < exporter->host_count; host++)
		metric_rows__free(&exporter->metrics[host]);
	flow_writer__free(&exporter->flows);
	chrome_rows__free(&exporter->rows);
	free(exporter);
}

const struct export_format chrome_format = { create, finish, destroy, .holds_stacks = false };
