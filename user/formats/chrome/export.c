/* Chrome's trace-event JSON. It has only processes and threads, so other tracks pose as those. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/idmap.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/chrome/file.h"
#include "model/moment.h"
#include "model/wait_slice.h"

#define REAL_DIGITS 15
/* Each host has this many pids and tids. Those past the kernel's are for rows that pose. */
#define IDS_PER_HOST 10000000ULL
#define FIRST_POSING_ID 5000000ULL

enum group {
	GROUP_CPUS,
	GROUP_MARKS,
	GROUP_METRICS,
	GROUP_IMPORTED,
	GROUPS,
};

enum row_kind {
	ROW_GROUP,
	ROW_CPU,
	ROW_LOSS,
	ROW_LANE,
	ROW_APP,
	ROW_OMISSIONS,
};

struct row {
	struct chrome_row ids;
	uint32_t depth;
	const char *name; /* of an app's track */
};

struct thread_rows {
	struct row slices, waits;
};

struct exporter {
	struct chrome_file file;
	const struct trace_header *headers;
	const struct state *state;
	struct state_slot
		slot;	   /* for the rows of each thread, and that of each track of a source */
	struct idmap rows; /* all others */
	uint64_t next_posing_tid;
	int error;
};

static uint64_t key_of(const struct event *event, enum row_kind kind, uint64_t id)
{
	return (uint64_t)kind << 60 | (uint64_t)event->host << LANE_KEY_BITS | id;
}

static struct row *find_row(struct exporter *exporter, const struct event *event,
			    enum row_kind kind, uint64_t id)
{
	return idmap__get(&exporter->rows, key_of(event, kind, id));
}

static const struct live_thread *find_thread(const struct exporter *exporter,
					     const struct event *event, uint32_t tid)
{
	const struct live_thread *thread = state__thread(exporter->state, event->host, tid);

	return thread && thread->is_described ? thread : NULL;
}

static struct row *thread_row(const struct exporter *exporter, const struct event *event)
{
	struct thread_rows *rows =
		slot_of(find_thread(exporter, event, event->tid), exporter->slot.thread);

	return rows ? &rows->slices : NULL;
}

/* Without memory it gives a row that can be written to all the same, until the error is seen. */
static struct row *add_row(struct exporter *exporter, uint64_t key, struct chrome_row ids,
			   const char *name)
{
	static struct row spare = { .name = "" };
	AUTO_FREE struct row *earlier = idmap__remove(&exporter->rows, key);
	struct row *row = idmap__put_new(&exporter->rows, key, sizeof(*row) + strlen(name) + 1);

	if (!row) {
		exporter->error = log__out_of_memory();
		return &spare;
	}
	*row = (struct row){ ids, earlier ? earlier->depth : 0,
			     memcpy(row + 1, name, strlen(name) + 1) };
	return row;
}

static void name_process(struct exporter *exporter, const struct event *event, uint64_t pid,
			 const char *name)
{
	bool is_merged = exporter->headers->host_count > 1;
	char label[1024];

	snprintf(label, sizeof(label), "%.400s%s%s%s", name, is_merged ? " [" : "",
		 is_merged ? exporter->headers[event->host].host : "", is_merged ? "]" : "");
	chrome_file__name(&exporter->file, "process_name", (struct chrome_row){ pid, 0 }, label);
}

static uint64_t id_of(const struct event *event, uint64_t id)
{
	return event->host * IDS_PER_HOST + id;
}

static uint64_t group_pid(struct exporter *exporter, const struct event *event, enum group group)
{
	static const char *const names[GROUPS] = { "CPUs", "Phases and marks", "Node metrics",
						   "Imported" };
	uint64_t pid = id_of(event, FIRST_POSING_ID + group);

	if (!find_row(exporter, event, ROW_GROUP, group)) {
		add_row(exporter, key_of(event, ROW_GROUP, group), (struct chrome_row){ pid, 0 },
			"");
		name_process(exporter, event, pid, names[group]);
	}
	return pid;
}

static struct chrome_row pose_as_thread(struct exporter *exporter, uint64_t pid, const char *name)
{
	struct chrome_row ids = { pid, pid - pid % IDS_PER_HOST + FIRST_POSING_ID + GROUPS +
					       exporter->next_posing_tid++ };

	chrome_file__name(&exporter->file, "thread_name", ids, name);
	return ids;
}

static struct row *add_posing_row(struct exporter *exporter, uint64_t key, uint64_t pid,
				  const char *name)
{
	return add_row(exporter, key, pose_as_thread(exporter, pid, name), name);
}

static struct row *cpu_row(struct exporter *exporter, const struct event *event, enum row_kind kind)
{
	struct row *row = find_row(exporter, event, kind, event->cpu);
	char name[48];

	if (row)
		return row;
	snprintf(name, sizeof(name), "CPU %u%s", event->cpu,
		 kind == ROW_LOSS ? " lost events" : "");
	return add_posing_row(exporter, key_of(event, kind, event->cpu),
			      group_pid(exporter, event, GROUP_CPUS), name);
}

/* The viewer warns of an end that has no begin, so that gives false. */
static bool begin_event(struct exporter *exporter, struct row *row, enum app_type type, uint64_t ts,
			const char *name)
{
	static const char *const phases[] = {
		[APP_UNTYPED] = "i", [APP_BEGIN] = "B", [APP_END] = "E", [APP_INSTANT] = "i"
	};

	if (type == APP_END && !row->depth)
		return false;
	if (type == APP_BEGIN)
		row->depth++;
	else if (type == APP_END)
		row->depth--;
	chrome_file__begin(&exporter->file, phases[type], row->ids, ts,
			   type == APP_END ? NULL : name);
	return true;
}

static void put_plain(struct exporter *exporter, struct row *row, bool begins, uint64_t ts,
		      const char *name)
{
	if (begin_event(exporter, row, begins ? APP_BEGIN : APP_END, ts, name))
		chrome_file__end(&exporter->file);
}

static void put_wait(struct exporter *exporter, const struct live_thread *thread,
		     const struct wait *wait, uint64_t end_ns)
{
	struct thread_rows *rows = slot_of(thread, exporter->slot.thread);
	struct json *json = &exporter->file.json;
	char title[THREAD_NAME_SIZE + 32];
	struct wait_slice slice;

	if (!thread || !thread->is_described || !wait__is_long(wait, end_ns))
		return;
	if (!rows->waits.ids.tid) {
		snprintf(title, sizeof(title), "%s %u: " WAIT_TRACK_NAME, thread->info.name,
			 thread->tid);
		rows->waits.ids = pose_as_thread(exporter, rows->slices.ids.pid, title);
	}
	wait_slice__of(&slice, exporter->state, thread, wait);
	begin_event(exporter, &rows->waits, APP_BEGIN, wait->begin_ns,
		    wait->blocking.resource->name);
	json__text(json, "cat", WAIT_CATEGORY);
	json__object(json, "args");
	for (uint8_t i = 0; i < slice.note_count; i++)
		json__text(json, slice.notes[i].key, slice.notes[i].text);
	json__end_object(json);
	chrome_file__end(&exporter->file);
	put_plain(exporter, &rows->waits, false, end_ns, NULL);
}

static void put_open_waits(struct exporter *exporter, uint64_t end_ns)
{
	const struct live_thread *thread;

	for (size_t host = 0; host < exporter->state->host_count; host++)
		TAILQ_FOREACH (thread, &exporter->state->hosts[host].threads, link)
			if (thread->waits.is_waiting)
				put_wait(exporter, thread, &thread->waits.current, end_ns);
}

static void on_switch(struct exporter *exporter, const struct event *event)
{
	const struct live_thread *next = find_thread(exporter, event, event->switched.next_tid);
	struct row *cpu = cpu_row(exporter, event, ROW_CPU);

	put_plain(exporter, cpu, false, event->ts, NULL);
	if (!event->switched.next_tid)
		return;
	begin_event(exporter, cpu, APP_BEGIN, event->ts, next ? next->info.name : "(unknown)");
	json__object(&exporter->file.json, "args");
	json__integer(&exporter->file.json, "tid", event->switched.next_tid);
	json__end_object(&exporter->file.json);
	chrome_file__end(&exporter->file);
}

static struct row *slice_row(struct exporter *exporter, const struct event *event)
{
	struct row *thread = thread_row(exporter, event), *lane;
	const char *name = lane_names[slice_kind__lanes(event->slice.kind)];
	uint64_t id;

	if (!event->slice.lane)
		return thread;
	id = state__lane_key(exporter->state, event);
	lane = find_row(exporter, event, ROW_LANE, id);
	if (lane)
		return lane;
	return add_posing_row(exporter, key_of(event, ROW_LANE, id),
			      thread && event->slice.kind == SLICE_FUNCTION
				      ? thread->ids.pid
				      : group_pid(exporter, event, GROUP_MARKS),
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

static void on_slice(struct exporter *exporter, const struct event *event)
{
	bool ends = event->kind == EVENT_SLICE_END;
	enum app_type type = event->kind == EVENT_INSTANT ? APP_INSTANT : APP_BEGIN;
	struct row *row = slice_row(exporter, event);
	struct json *json = &exporter->file.json;

	if (ends)
		type = APP_END;
	if (!row || !begin_event(exporter, row, type, event__moment(event),
				 ends ? NULL : event->slice.name->text))
		return;
	if (!ends)
		json__text(json, "cat", slice_kind_names[event->slice.kind]);
	put_args(json, event->slice.args, event->slice.arg_count);
	chrome_file__end(&exporter->file);
}

static void on_omission(struct exporter *exporter, const struct event *event)
{
	struct row *row = find_row(exporter, event, ROW_OMISSIONS, 0);

	if (!row)
		row = add_posing_row(exporter, key_of(event, ROW_OMISSIONS, 0),
				     group_pid(exporter, event, GROUP_MARKS), "Left out");
	begin_event(exporter, row, APP_INSTANT, event->ts, omissions[event->omission.kind].key);
	json__object(&exporter->file.json, "args");
	json__integer(&exporter->file.json, "count", event->omission.count);
	json__end_object(&exporter->file.json);
	chrome_file__end(&exporter->file);
}

static void put_counter(struct exporter *exporter, uint64_t pid, uint64_t ts, const char *name,
			double value)
{
	chrome_file__begin(&exporter->file, "C", (struct chrome_row){ pid, 0 }, ts, name);
	json__object(&exporter->file.json, "args");
	json__real(&exporter->file.json, "value", isfinite(value) ? value : 0, REAL_DIGITS);
	json__end_object(&exporter->file.json);
	chrome_file__end(&exporter->file);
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
	put_args(&exporter->file.json, args, count);
}

static void on_source(struct exporter *exporter, const struct event *event)
{
	static const enum app_type types[] = {
		[SOURCE_BEGIN] = APP_BEGIN, [SOURCE_END] = APP_END, [SOURCE_INSTANT] = APP_INSTANT
	};
	const struct source_event *source = event->source;
	const struct live_thread *thread = find_thread(exporter, event, event->tid);
	struct row *row = slot_of(exporter->state->track, exporter->slot.track);
	char title[TRACK_TITLE_SIZE];
	uint64_t pid;

	if (thread)
		pid = id_of(event, thread->info.pid);
	else
		pid = group_pid(exporter, event,
				source->owner == OWNER_CPU ? GROUP_CPUS : GROUP_METRICS);
	/* A counter belongs to a process here, and a row to no thread, so the title names it. */
	if (thread)
		snprintf(title, sizeof(title), "%s %u: %s", thread->info.name, thread->tid,
			 source->track->text);
	else
		event__track_title(event, title);
	if (source->type == SOURCE_COUNTER) {
		put_counter(exporter, pid, event->ts, title, source->value);
		return;
	}
	if (!row->ids.tid)
		row->ids = pose_as_thread(exporter, pid, title);
	if (!begin_event(exporter, row, types[source->type], event->ts,
			 source->name ? source->name->text : NULL))
		return;
	if (source->type == SOURCE_END) {
		put_args_of_end(exporter, source);
	} else {
		json__text(&exporter->file.json, "cat", source->track->text);
		put_args(&exporter->file.json, source->args, source->arg_count);
	}
	chrome_file__end(&exporter->file);
}

/* Each CPU's own figures would bury the rest, and the CPU tracks say more. */
static void on_metrics(struct exporter *exporter, const struct event *event)
{
	const struct metrics *metrics = event->metrics;
	char title[METRIC_DEVICE_SIZE + 16], name[128];
	struct gauge gauges[MAX_GAUGES];
	int count = metrics->group == METRICS_CPU && metrics->device[0]
			    ? 0
			    : metrics__gauges(metrics, gauges);
	uint64_t pid = group_pid(exporter, event, GROUP_METRICS);

	metrics__title(metrics, title);
	for (int i = 0; i < count; i++) {
		uint64_t id;

		snprintf(name, sizeof(name), "%s %s (%s)", title, gauges[i].name, gauges[i].unit);
		id = hash__bytes(name, strlen(name)) >> (64 - LANE_KEY_BITS);
		/* A gauge gets a row once it has moved. */
		if (gauges[i].value != 0 && !find_row(exporter, event, ROW_GROUP, id))
			add_row(exporter, key_of(event, ROW_GROUP, id), (struct chrome_row){ 0 },
				"");
		if (find_row(exporter, event, ROW_GROUP, id))
			put_counter(exporter, pid, metrics->begin_ns, name, gauges[i].value);
	}
}

static void on_track(struct exporter *exporter, const struct event *event)
{
	const struct app_track *track = event->track;
	const struct row *parent = find_row(exporter, event, ROW_APP, track->parent);
	const struct live_thread *thread = find_thread(exporter, event, track->tid);
	const char *owner = NULL;
	char name[1024];
	uint64_t pid;

	if (track->pid)
		pid = id_of(event, track->pid);
	else
		pid = parent ? parent->ids.pid : group_pid(exporter, event, GROUP_IMPORTED);
	if (thread)
		owner = thread->info.name;
	else if (parent && !track->tid)
		owner = parent->name;
	snprintf(name, sizeof(name), "%.400s%s%.400s", owner ? owner : "", owner ? ": " : "",
		 track->name);
	add_posing_row(exporter, key_of(event, ROW_APP, track->id), pid, name);
}

static void on_app(struct exporter *exporter, const struct event *event)
{
	const struct app_event *app = event->app;
	struct row *row = find_row(exporter, event, ROW_APP, app->track);
	struct json *json = &exporter->file.json;
	struct bytes args = app->args;
	struct app_arg arg;

	if (row && app->type == APP_COUNTER)
		put_counter(exporter, row->ids.pid, app->at_ns, row->name, app->value);
	if (!row || app->type >= APP_COUNTER ||
	    !begin_event(exporter, row, app->type, app->at_ns, app->name))
		return;
	if (*app->category)
		json__text(json, "cat", app->category);
	json__object(json, "args");
	while (app_args__take(&args, &arg)) {
		if (arg.type == APP_ARG_TEXT)
			json__text(json, arg.key, arg.text);
		else if (arg.type == APP_ARG_REAL)
			json__real(json, arg.key, arg.real, REAL_DIGITS);
		else if (arg.type == APP_ARG_BOOL)
			json__bool(json, arg.key, arg.number);
		else
			json__signed(json, arg.key, arg.number);
	}
	json__end_object(json);
	chrome_file__end(&exporter->file);
}

static void on_thread(struct exporter *exporter, const struct event *event)
{
	struct chrome_row ids = { id_of(event, event->thread->pid), id_of(event, event->tid) };

	thread_row(exporter, event)->ids = ids;
	chrome_file__name(&exporter->file, "thread_name", ids, event->thread->name);
}

static int consume(void *context, const struct event *event)
{
	struct exporter *exporter = context;
	const struct state *state = exporter->state;

	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		on_slice(exporter, event);
		break;
	case EVENT_SWITCH:
		on_switch(exporter, event);
		put_wait(exporter, state->waiter, &state->ended_wait, event->ts);
		break;
	case EVENT_WAKING:
		put_wait(exporter, state->waiter, &state->ended_wait, event->ts);
		break;
	case EVENT_END:
		put_open_waits(exporter, event->ts);
		break;
	case EVENT_SOURCE:
		on_source(exporter, event);
		break;
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		put_plain(exporter, cpu_row(exporter, event, ROW_LOSS),
			  event->kind == EVENT_GAP_BEGIN, event->ts, "Lost events");
		break;
	case EVENT_OMISSION:
		on_omission(exporter, event);
		break;
	case EVENT_COUNTER:
		put_counter(exporter, group_pid(exporter, event, GROUP_MARKS), event->ts,
			    event->counter.name->text, event->counter.value);
		break;
	case EVENT_METRICS:
		on_metrics(exporter, event);
		break;
	case EVENT_PROCESS:
		name_process(exporter, event, id_of(event, event->tid), event->process->argv[0]);
		break;
	case EVENT_THREAD:
		on_thread(exporter, event);
		break;
	case EVENT_APP_TRACK:
		on_track(exporter, event);
		break;
	case EVENT_APP:
		on_app(exporter, event);
		break;
	case EVENT_WATERMARK:
		if (ferror(exporter->file.stream))
			return log__errno("cannot write %s", exporter->file.name);
		break;
	case EVENT_FORK:
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
	case EVENT_SAMPLE:
	case EVENT_THREAD_END:
	case EVENT_CLOCKS:
		break;
	}
	return exporter->error;
}

static int create(const struct export_target *target, const struct trace_header *headers,
		  struct state *state, struct sink *sink)
{
	struct exporter *exporter = calloc(1, sizeof(*exporter));

	*sink = (struct sink){ consume, exporter };
	if (!exporter)
		return log__out_of_memory();
	exporter->headers = headers;
	exporter->state = state;
	state__follow_waits(state);
	exporter->slot = state__claim(state,
				      (struct slot_sizes){ .thread = sizeof(struct thread_rows),
							   .track = sizeof(struct row) },
				      SLICES_IGNORED);
	return chrome_file__open(&exporter->file, target, trace_header__start(headers));
}

static int finish(void *exporter, uint64_t event_count)
{
	(void)event_count;
	return chrome_file__finish(&((struct exporter *)exporter)->file);
}

static void destroy(void *context)
{
	struct exporter *exporter = context;

	if (!exporter)
		return;
	chrome_file__close(&exporter->file);
	idmap__clear(&exporter->rows, free);
	free(exporter);
}

const struct export_format chrome_format = { create, finish, destroy, .holds_stacks = false };
