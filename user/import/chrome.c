#include "import/chrome.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/util.h"

#define ARGS_PREFIX "args."

struct import {
	struct app_trace *trace;
	const struct json_record *record;
	int64_t unit_ns;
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
	char key[128];
	uint32_t node;

	/* 7, 7.0 and "7" are one task. */
	if (is_number)
		snprintf(key, sizeof(key), "%s %lld", parent ? "Thread" : "Process",
			 (long long)number);
	node = app_trace__node(import->trace, parent, parent ? NODE_THREAD : NODE_PROCESS,
			       is_number ? key
			       : *id	 ? id
			       : parent	 ? "Thread"
					 : "Process");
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
	return task_node(import, process_node(import), "tid");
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
	if (strncmp(field->key, ARGS_PREFIX, strlen(ARGS_PREFIX)) == 0)
		return field->key + strlen(ARGS_PREFIX);
	return strcmp(field->key, "args") == 0 || strncmp(field->key, "args[", 5) == 0 ? field->key
										       : NULL;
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
	import->item.kind = kind;
	import->item.node = node;
	import->item.event.args = bytes__of(&args);
	app_trace__add(import->trace, import->item);
	import->item.event.args = (struct bytes){ 0 };
}

static uint64_t mix(uint64_t key, const char *text)
{
	return key * 1000003 ^ hash__bytes(text, strlen(text));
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

	if (get(import, "bind_id") && (enters || leaves))
		add_flow(import,
			 !enters  ? ITEM_FLOW_START
			 : leaves ? ITEM_FLOW_STEP
				  : ITEM_FLOW_END,
			 mix(0, get(import, "bind_id")));
}

static void on_complete(struct import *import)
{
	int64_t duration;

	if (!json_number__scale(get(import, "dur"), import->unit_ns, &duration) ||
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

	import->item.event.type = APP_INSTANT;
	add_with_args(import, ITEM_POINT,
		      scope == 'g' || scope == 'p'
			      ? app_trace__node(import->trace,
						scope == 'p' ? process_node(import) : 0, NODE_GROUP,
						"Instants")
			      : thread_node(import));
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

/* Returns false if it has no id. */
static bool find_key(struct import *import, bool is_local, uint64_t *key)
{
	const char *global = get(import, "id2.global"), *local = get(import, "id2.local");
	const char *id = global ? global : local ? local : get(import, "id");

	if (!id) {
		app_trace__skip(import->trace, "async and flow events with no id");
		return false;
	}
	*key = local || (is_local && !global) ? process_node(import) : 0;
	*key = mix(mix(mix(*key + 1, get_or_empty(import, "cat")), get_or_empty(import, "scope")),
		   id);
	return true;
}

static void on_async(struct import *import)
{
	const char *category = get_or_empty(import, "cat");
	uint32_t node;

	if (!find_key(import, true, &import->item.key))
		return;
	node = app_trace__node(import->trace, process_node(import), NODE_GROUP,
			       *category ? category : "Async");
	import->item.matches_by_name = true;
	import->item.event.type = APP_INSTANT;
	add_with_args(import,
		      strchr("bS", import->phase)   ? ITEM_BEGIN
		      : strchr("eF", import->phase) ? ITEM_END
						    : ITEM_POINT,
		      node);
}

static void on_flow(struct import *import)
{
	uint64_t key;

	if (find_key(import, false, &key))
		add_flow(import,
			 import->phase == 's'			? ITEM_FLOW_START
			 : import->phase == 't'			? ITEM_FLOW_STEP
			 : get_or_empty(import, "bp")[0] == 'e' ? ITEM_FLOW_END
								: ITEM_FLOW_END_AT_NEXT,
			 key);
}

static void on_metadata(struct import *import)
{
	const char *what = get_or_empty(import, "name"), *name = get(import, "args.name");

	if (strcmp(what, "process_name") == 0)
		app_trace__name(import->trace, process_node(import), name);
	else if (strcmp(what, "thread_name") == 0)
		app_trace__name(import->trace, thread_node(import), name);
	else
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

void chrome__event(struct app_trace *trace, const struct json_record *record, int64_t unit_ns)
{
	struct import import = { .trace = trace, .record = record, .unit_ns = unit_ns };
	const char *phase = get_or_empty(&import, "ph");

	import.phase = phase[0];
	import.item.event.name = get(&import, "name");
	import.item.event.category = get(&import, "cat");
	if (strlen(phase) != 1) {
		app_trace__skip(trace, "items with no \"ph\" of one letter");
	} else if (import.phase == 'M') {
		on_metadata(&import);
	} else if (!json_number__scale(get(&import, "ts"), unit_ns, &import.item.ts) ||
		   llabs(import.item.ts) >= MAX_APP_TIME_NS) {
		app_trace__skip(trace, "events with no usable \"ts\"");
	} else {
		import.item.end = import.item.ts;
		dispatch(&import);
	}
}

void chrome__envelope(struct app_trace *trace, const struct json_record *record)
{
	const char *kernel_text = json_record__get(record, "systemTraceEvents");
	int64_t base;

	/* The second is clang's. */
	if (json_number__scale(json_record__get(record, "baseTimeNanoseconds"), 1, &base) ||
	    json_number__scale(json_record__get(record, "beginningOfTime"), NS_PER_US, &base))
		trace->base_ns = base;
	if (kernel_text && *kernel_text)
		app_trace__skip(trace, "\"systemTraceEvents\"");
	if (json_record__get(record, "samples[0].ts"))
		app_trace__skip(trace, "the list of \"samples\"");
}
