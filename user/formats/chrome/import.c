#include "formats/chrome/import.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/util.h"
#include "formats/chrome/letters.h"

#define ARGS_PREFIX "args."

struct import {
	struct chrome *chrome;
	struct app_trace *trace;
	const struct json_record *record;
	char phase;
	struct app_item item;
};

static const char *get(const struct import *import, const char *key)
{
	return json_record__get(import->record, key);
}

static const char *get_or_empty(const struct import *import, const char *key)
{
	return get(import, key) ? get(import, key) : "";
}

static uint32_t task_node(struct import *import, uint32_t parent, const char *id_key)
{
	const char *id = get_or_empty(import, id_key);
	int64_t number = 0;
	bool is_number = json_number__scale(id, 1, &number);
	const char *kind_name = parent ? "Thread" : "Process";
	const char *key = *id ? id : kind_name;
	char numbered[128];
	uint32_t node;

	/* 7, 7.0 and "7" are one task. */
	if (is_number) {
		snprintf(numbered, sizeof(numbered), "%s %lld", kind_name, (long long)number);
		key = numbered;
	}
	node = app_trace__node(import->trace, parent, parent ? NODE_THREAD : NODE_PROCESS, key);
	if (node && is_number && number > 0 && number <= MAX_TID)
		app_trace__at(import->trace, node)->claimed_id = (uint32_t)number;
	return node;
}

static uint32_t process_node(struct import *import)
{
	return task_node(import, 0, "pid");
}

static uint32_t thread_node(struct import *import)
{
	uint32_t thread = task_node(import, process_node(import), "tid");

	return gpus__place(&import->chrome->gpus, import->trace, import->record, thread);
}

static struct app_arg arg_of(const struct json_field *field, const char *key)
{
	struct app_arg arg = { .key = key, .type = APP_ARG_TEXT, .text = field->text };

	if (field->type == JSON_BOOL) {
		arg.type = APP_ARG_BOOL;
		arg.number = field->text[0] == 't';
	} else if (field->type == JSON_NUMBER && strpbrk(field->text, ".eE")) {
		arg.type = APP_ARG_REAL;
		arg.real = strtod(field->text, NULL);
	} else if (field->type == JSON_NUMBER && json_number__scale(field->text, 1, &arg.number)) {
		arg.type = APP_ARG_INT;
	} else {
		arg.text = field->text;
	}
	return arg;
}

/* The field's name among the arguments, or NULL if it is not one. */
static const char *arg_key(const struct json_field *field)
{
	if (text__starts_with(field->key, ARGS_PREFIX))
		return field->key + strlen(ARGS_PREFIX);
	if (strcmp(field->key, "args") == 0 || text__starts_with(field->key, "args["))
		return field->key;
	return NULL;
}

static void add_with_args(struct import *import, enum app_item_kind kind, uint32_t node)
{
	CLEANUP(buffer__free) struct buffer args = { 0 };
	bool is_whole = !import->record->is_cut;

	for (size_t i = 0; i < import->record->count; i++) {
		const struct json_field *field = &import->record->fields[i];

		if (arg_key(field))
			is_whole &= app_args__add(&args, arg_of(field, arg_key(field)));
	}
	if (!is_whole)
		app_trace__skip(import->trace, "the ends of argument lists that are too long");
	if (kind != ITEM_END && !(import->item.event.name && *import->item.event.name))
		import->item.event.name = "[No name]";
	import->item.kind = kind;
	import->item.node = node;
	import->item.event.args = bytes__of(&args);
	app_trace__add(import->trace, import->item);
	import->item.event.args = (struct bytes){ 0 };
}

static void add_flow(struct import *import, enum app_item_kind kind, uint64_t key)
{
	app_trace__add(import->trace, (struct app_item){ .kind = kind,
							 .node = thread_node(import),
							 .ts = import->item.ts,
							 .key = key });
}

static bool is_true(const struct import *import, const char *key)
{
	return strcmp(get_or_empty(import, key), "true") == 0;
}

/* The newer form of a flow, written on the slices that it joins. */
static void add_bound_flow(struct import *import)
{
	bool enters = is_true(import, "flow_in"), leaves = is_true(import, "flow_out");
	const char *id = enters || leaves ? get(import, "bind_id") : NULL;
	enum app_item_kind kind = ITEM_FLOW_START;

	if (!id)
		return;
	if (enters)
		kind = leaves ? ITEM_FLOW_STEP : ITEM_FLOW_END;
	add_flow(import, kind, hash__mix(0, id));
}

static void on_complete(struct import *import)
{
	int64_t duration;

	if (!json_number__scale(get(import, "dur"), import->chrome->unit_ns, &duration) ||
	    duration >= MAX_APP_TIME_NS) {
		app_trace__skip(import->trace, "complete events with no usable \"dur\"");
		return;
	}
	/* Perfetto's own export writes -1 for a slice that had not ended. */
	import->item.end = duration < 0 ? APP_NEVER_ENDS : import->item.ts + duration;
	add_with_args(import, ITEM_SLICE, thread_node(import));
	add_bound_flow(import);
}

static void on_instant(struct import *import)
{
	char scope = get_or_empty(import, "s")[0];
	uint32_t node;

	if (scope == 'g')
		node = app_trace__node(import->trace, 0, NODE_GROUP, "Instants");
	else if (scope == 'p')
		node = app_trace__node(import->trace, process_node(import), NODE_GROUP, "Instants");
	else
		node = thread_node(import);
	import->item.event.type = APP_INSTANT;
	add_with_args(import, ITEM_POINT, node);
}

static void on_counter(struct import *import)
{
	const char *name = get_or_empty(import, "name"), *id = get_or_empty(import, "id");
	struct app_item item = { .kind = ITEM_POINT,
				 .ts = import->item.ts,
				 .end = import->item.ts,
				 .event.type = APP_COUNTER };
	bool has_series = false;

	for (size_t i = 0; i < import->record->count; i++) {
		const struct json_field *field = &import->record->fields[i];
		char track[512], *end;

		if (!arg_key(field))
			continue;
		has_series = true;
		item.event.value = strtod(field->text, &end);
		if (end == field->text || *end || !isfinite(item.event.value)) {
			app_trace__skip(import->trace, "counter values that are not numbers");
			continue;
		}
		snprintf(track, sizeof(track), "%.200s%s%.40s %.200s", name, *id ? " " : "", id,
			 arg_key(field));
		item.node =
			app_trace__node(import->trace, process_node(import), NODE_COUNTER, track);
		app_trace__add(import->trace, item);
	}
	if (!has_series)
		app_trace__skip(import->trace, "counter events with no value");
}

/* Returns false if it has no id. As in Perfetto, an id is global unless it is under "id2.local". */
static bool find_key(struct import *import, uint64_t *key)
{
	const char *global = get(import, "id2.global"), *local = get(import, "id2.local");
	const char *id = global ? global : local;
	uint64_t process;

	if (!id)
		id = get(import, "id");
	if (!id) {
		app_trace__skip(import->trace, "async and flow events with no id");
		return false;
	}
	process = local && !global ? process_node(import) : 0;
	*key = hash__mix(process + 1, get_or_empty(import, "cat"));
	*key = hash__mix(*key, get_or_empty(import, "scope"));
	*key = hash__mix(*key, id);
	return true;
}

static void on_async(struct import *import)
{
	const char *category = get_or_empty(import, "cat");
	uint32_t node;

	if (!find_key(import, &import->item.key))
		return;
	node = app_trace__node(import->trace, process_node(import), NODE_FLAT,
			       *category ? category : "Async");
	import->item.event.type = APP_INSTANT;
	add_with_args(import, chrome_letters__async_kind(import->phase), node);
}

static void on_flow(struct import *import)
{
	bool binds_to_enclosing = get_or_empty(import, "bp")[0] == 'e';
	uint64_t key;

	if (find_key(import, &key))
		add_flow(import, chrome_letters__flow_kind(import->phase, binds_to_enclosing), key);
}

static void on_metadata(struct import *import)
{
	const char *what = get_or_empty(import, "name"), *name = get(import, "args.name");

	if (strcmp(what, "process_name") == 0)
		app_trace__name(import->trace, process_node(import), name);
	else if (strcmp(what, "thread_name") == 0)
		app_trace__name(import->trace, thread_node(import), name);
	else if (strcmp(what, "process_labels") != 0 ||
		 !gpus__label(&import->chrome->gpus, import->trace, process_node(import),
			      get_or_empty(import, "args.labels")))
		app_trace__skip(import->trace, "metadata other than names, such as sort orders");
}

static void dispatch(struct import *import)
{
	if (import->phase == 'X') {
		on_complete(import);
	} else if (import->phase == 'B' || import->phase == 'E') {
		import->item.key = thread_node(import);
		add_with_args(import, import->phase == 'B' ? ITEM_BEGIN : ITEM_END,
			      (uint32_t)import->item.key);
		add_bound_flow(import);
	} else if (strchr("iIR", import->phase)) {
		on_instant(import);
	} else if (import->phase == 'C') {
		on_counter(import);
	} else if (strchr("benSTpF", import->phase)) {
		on_async(import);
	} else if (strchr("stf", import->phase)) {
		on_flow(import);
	} else {
		app_trace__skip(import->trace,
				"events of other types, such as samples and objects");
	}
}

void chrome__event(struct chrome *chrome, struct app_trace *trace, const struct json_record *record)
{
	struct import import = { .chrome = chrome, .trace = trace, .record = record };
	const char *phase = get_or_empty(&import, "ph");

	import.phase = phase[0];
	import.item.event.name = get(&import, "name");
	import.item.event.category = get(&import, "cat");
	if (strlen(phase) != 1) {
		app_trace__skip(trace, "items with no \"ph\" of one letter");
	} else if (import.phase == 'M') {
		on_metadata(&import);
	} else if (!json_number__scale(get(&import, "ts"), chrome->unit_ns, &import.item.ts) ||
		   llabs(import.item.ts) >= MAX_APP_TIME_NS) {
		app_trace__skip(trace, "events with no usable \"ts\"");
	} else {
		import.item.end = import.item.ts;
		dispatch(&import);
	}
}

/* Bazel counts from its start, and numbers its threads as Java does. */
static void take_bazel_origin(struct chrome *chrome, struct app_trace *trace,
			      const struct json_record *record)
{
	const char *start = json_record__get(record, "otherData.profile_start_ts");
	/* Before version 8 the start has this name, and is rounded down to a second. */
	const char *rough_start = json_record__get(record, "otherData.profile_finish_ts");
	int64_t base;

	chrome->has_own_ids |=
		start || rough_start || json_record__get(record, "otherData.output_base");
	if (!json_number__scale(start ? start : rough_start, NS_PER_MS, &base))
		return;
	trace->base_ns = base;
	trace->clock = APP_CLOCK_REALTIME;
	if (!start)
		trace->caveat = "gives its start only to the second, so its events may be shown up "
				"to 1 s early; --shift moves them";
}

void chrome__envelope(struct chrome *chrome, struct app_trace *trace,
		      const struct json_record *record)
{
	const char *kernel_text = json_record__get(record, "systemTraceEvents");
	int64_t base;

	/* The second is clang's. */
	if (json_number__scale(json_record__get(record, "baseTimeNanoseconds"), 1, &base) ||
	    json_number__scale(json_record__get(record, "beginningOfTime"), NS_PER_US, &base))
		trace->base_ns = base;
	take_bazel_origin(chrome, trace, record);
	if (kernel_text && *kernel_text)
		app_trace__skip(trace, "\"systemTraceEvents\"");
	if (json_record__get(record, "samples[0].ts"))
		app_trace__skip(trace, "the list of \"samples\"");
}

void chrome__finish(struct chrome *chrome, struct app_trace *trace)
{
	gpus__finish(&chrome->gpus, trace);
	for (uint32_t node = 1; chrome->has_own_ids && node <= app_trace__node_count(trace); node++)
		app_trace__at(trace, node)->claimed_id = 0;
}
