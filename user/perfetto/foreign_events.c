/* Another program's tracks and track events. What the model has no place for stays native. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "perfetto/foreign_state.h"

#define MAX_TRACK_DEPTH 32
#define ANNOTATION_FIELD 4

enum table {
	CATEGORIES,
	EVENT_NAMES,
	ANNOTATION_NAMES,
	ANNOTATION_TEXTS,
	TABLES,
};

static void learn(struct foreign *foreign, struct foreign_sequence *sequence, enum table table,
		  Pf__InternedString **entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *text = entries[i]->text ? entries[i]->text : "";
		uint64_t key = entries[i]->iid * TABLES + table;
		size_t length = strnlen(text, MAX_APP_TEXT);
		char *copy;

		if (idmap__get(&sequence->interned, key) ||
		    !foreign__charge(foreign, length + TABLE_ENTRY_BYTES))
			continue;
		copy = idmap__put_new(&sequence->interned, key, length + 1);
		if (copy)
			memcpy(copy, text, length);
		else
			foreign->trace->error = log__out_of_memory();
	}
}

void foreign_events__intern(struct foreign *foreign, struct foreign_sequence *sequence,
			    const Pf__InternedData *data)
{
	learn(foreign, sequence, CATEGORIES, data->categories, data->n_categories);
	learn(foreign, sequence, EVENT_NAMES, data->event_names, data->n_event_names);
	learn(foreign, sequence, ANNOTATION_NAMES, data->annotation_names,
	      data->n_annotation_names);
	learn(foreign, sequence, ANNOTATION_TEXTS, data->annotation_texts,
	      data->n_annotation_texts);
}

static const char *look_up(const struct foreign_sequence *sequence, enum table table, uint64_t iid)
{
	return idmap__get(&sequence->interned, iid * TABLES + table);
}

static uint32_t task_node(struct app_trace *trace, uint32_t parent, int64_t id, const char *name)
{
	char key[48];
	uint32_t node;

	snprintf(key, sizeof(key), "%s %" PRId64, parent ? "Thread" : "Process", id);
	node = app_trace__node(trace, parent, parent ? NODE_THREAD : NODE_PROCESS, key);
	app_trace__name(trace, node, name);
	if (node && id > 0 && id <= MAX_TID)
		app_trace__at(trace, node)->claimed_id = (uint32_t)id;
	return node;
}

/* A track may be used before it is described. NULL after an error. */
static struct foreign_track *find_track(struct foreign *foreign, uint64_t uuid)
{
	struct foreign_track *track = idmap__get(&foreign->tracks, uuid);
	char key[32];

	if (track || foreign->trace->error)
		return foreign->trace->error ? NULL : track;
	snprintf(key, sizeof(key), "Track %" PRIu64, uuid);
	track = idmap__put_new(&foreign->tracks, uuid, sizeof(*track));
	if (track)
		*track =
			(struct foreign_track){ app_trace__node(foreign->trace, 0, NODE_GROUP, key),
						.multiplier = 1 };
	else
		foreign->trace->error = log__out_of_memory();
	return foreign->trace->error ? NULL : track;
}

/* A parent that would make a loop, or a tree too deep, is not taken. */
static void adopt(struct foreign *foreign, const struct foreign_track *track, uint64_t parent_uuid)
{
	const struct foreign_track *parent = find_track(foreign, parent_uuid);
	uint32_t above = parent ? parent->node : 0;

	for (int depth = 0; above && above != track->node && depth < MAX_TRACK_DEPTH; depth++)
		above = app_trace__at(foreign->trace, above)->parent;
	if (parent && !above)
		app_trace__at(foreign->trace, track->node)->parent = parent->node;
}

static void describe_counter(struct foreign *foreign, struct foreign_track *track,
			     const Pf__CounterDescriptor *counter)
{
	static const char *const builtins[] = { NULL, "thread_time", "thread_instruction_count" };
	static const char *const units[] = { "", "ns", "count", "bytes" };
	const char *unit =
		counter->known_unit < ARRAY_SIZE(units) ? units[counter->known_unit] : "";
	struct app_node *node = app_trace__at(foreign->trace, track->node);

	node->kind = NODE_COUNTER;
	node->unit = counter->unit ? app_trace__keep_text(foreign->trace, counter->unit) : unit;
	track->is_incremental = counter->is_incremental;
	track->multiplier = counter->multiplier ? (double)counter->multiplier : 1;
	if (counter->builtin < ARRAY_SIZE(builtins))
		app_trace__name(foreign->trace, track->node, builtins[counter->builtin]);
}

void foreign_events__describe(struct foreign *foreign, const Pf__TrackDescriptor *descriptor)
{
	struct foreign_track *track = find_track(foreign, descriptor->uuid);
	const Pf__ThreadDescriptor *thread = descriptor->thread;
	struct app_trace *trace = foreign->trace;
	uint32_t task;

	if (!track)
		return;
	if (thread || descriptor->process) {
		task = thread ? task_node(trace, task_node(trace, 0, thread->pid, NULL),
					  thread->tid, thread->name)
			      : task_node(trace, 0, descriptor->process->pid,
					  descriptor->process->name);
		/* What was put on or under the track before now stays, beneath the task. */
		if (task && !track->is_described)
			app_trace__at(trace, track->node)->parent = task;
		track->node = task ? task : track->node;
		track->is_described = true;
		return;
	}
	if (app_trace__at(trace, track->node)->kind <= NODE_THREAD)
		return;
	if (descriptor->counter && !track->is_described)
		describe_counter(foreign, track, descriptor->counter);
	app_trace__name(trace, track->node,
			descriptor->name ? descriptor->name : descriptor->static_name);
	if (descriptor->parent && !track->is_described)
		adopt(foreign, track, descriptor->parent);
	track->is_described = true;
}

static void add_value(struct foreign *foreign, struct foreign_sequence *sequence, uint64_t uuid,
		      double value, struct app_item item)
{
	const struct foreign_track *track = find_track(foreign, uuid);
	double *sum;

	if (!track || app_trace__at(foreign->trace, track->node)->kind != NODE_COUNTER) {
		app_trace__skip(foreign->trace, "values of counters that are not described");
		return;
	}
	item.node = track->node;
	item.event = (struct app_event){ .type = APP_COUNTER, .value = value * track->multiplier };
	if (track->is_incremental) {
		sum = idmap__get(&sequence->sums, track->node);
		if (!sum && foreign__charge(foreign, TABLE_ENTRY_BYTES))
			sum = idmap__put_new(&sequence->sums, track->node, sizeof(*sum));
		if (sum)
			item.event.value = *sum += item.event.value;
	}
	app_trace__add(foreign->trace, item);
}

static void add_extra_values(struct foreign *foreign, struct foreign_sequence *sequence,
			     const Pf__TrackEvent *event, struct app_item item)
{
	for (int real = 0; real < 2; real++) {
		const uint64_t *uuids = real ? event->extra_real_tracks : event->extra_tracks;
		size_t count = real ? event->n_extra_real_tracks : event->n_extra_tracks;

		if (!count) {
			uuids = BUFFER_ITEMS(&sequence->default_extras[real], uint64_t);
			count = BUFFER_COUNT(&sequence->default_extras[real], uint64_t);
		}
		for (size_t i = 0;
		     i < MIN(count, real ? event->n_extra_real_values : event->n_extra_values); i++)
			add_value(foreign, sequence, uuids[i],
				  real ? event->extra_real_values[i]
				       : (double)event->extra_values[i],
				  item);
	}
}

/* Returns false for one that has to stay native, such as a dictionary. */
static bool add_annotation(const struct foreign_sequence *sequence, const Pf__Annotation *given,
			   struct buffer *args)
{
	const char *text = given->has_text_iid
				   ? look_up(sequence, ANNOTATION_TEXTS, given->text_iid)
				   : given->text;
	struct app_arg arg = { .key = given->name ? given->name
						  : look_up(sequence, ANNOTATION_NAMES,
							    given->name_iid) };

	if (!arg.key || given->base.n_unknown_fields || given->unsigned_number > INT64_MAX)
		return false;
	arg.type = text		      ? APP_ARG_TEXT
		   : given->has_real  ? APP_ARG_REAL
		   : given->has_truth ? APP_ARG_BOOL
				      : APP_ARG_INT;
	if (text)
		arg.text = text;
	else if (given->has_real)
		arg.real = given->real;
	else
		arg.number = given->has_truth	 ? given->truth
			     : given->has_number ? given->number
						 : (int64_t)given->unsigned_number;
	return (!text || strlen(text) < MAX_APP_TEXT) && app_args__add(args, arg);
}

static int gather_flows(const Pf__TrackEvent *event, struct buffer *flows)
{
	const struct bytes lists[] = {
		{ (uint8_t *)event->flows, event->n_flows },
		{ (uint8_t *)event->ending_flows, event->n_ending_flows },
		{ (uint8_t *)event->old_flows, event->n_old_flows },
		{ (uint8_t *)event->old_ending_flows, event->n_old_ending_flows },
	};
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists) && !error; i++)
		error = buffer__append(flows, lists[i].data, lists[i].size * sizeof(uint64_t));
	return error;
}

static int split_fields(const struct foreign_sequence *sequence, const Pf__TrackEvent *event,
			struct bytes fields, struct buffer *args, struct buffer *native)
{
	struct wire_field field;
	size_t annotation = 0;
	int error = 0;

	while (!error && unpack__field(&fields, &field)) {
		bool is_taken =
			field.id == ANNOTATION_FIELD
				? annotation < event->n_annotations &&
					  add_annotation(sequence, event->annotations[annotation++],
							 args)
				: protobuf_c_message_descriptor_get_field(
					  &pf__track_event__descriptor, field.id) != NULL;

		if (!is_taken)
			error = buffer__append(native, field.whole.data, field.whole.size);
	}
	return error;
}

void foreign_events__add(struct foreign *foreign, struct foreign_sequence *sequence,
			 const Pf__TrackEvent *event, struct bytes fields, struct app_item item)
{
	CLEANUP(buffer__free) struct buffer args = { 0 }, native = { 0 }, flows = { 0 };
	uint64_t uuid = event->has_track ? event->track : sequence->default_track;
	const struct foreign_track *track = find_track(foreign, uuid);

	add_extra_values(foreign, sequence, event, item);
	if (event->type == APP_COUNTER) {
		add_value(foreign, sequence, uuid,
			  event->has_counter_value ? event->counter_value
						   : (double)event->whole_counter_value,
			  item);
		return;
	}
	if (!track || event->type > APP_COUNTER ||
	    app_trace__at(foreign->trace, track->node)->kind == NODE_COUNTER) {
		app_trace__skip(foreign->trace, "track events of other types, such as states");
		return;
	}
	if (split_fields(sequence, event, fields, &args, &native) || gather_flows(event, &flows))
		foreign->trace->error = log__out_of_memory();
	if (native.size > MAX_APP_NATIVE_BYTES || flows.size > MAX_APP_FLOWS * sizeof(uint64_t)) {
		app_trace__skip(foreign->trace, "the details of events that are too big");
		native.size = flows.size = 0;
	}
	item.node = track->node;
	item.event = (struct app_event){
		.type = (uint8_t)event->type,
		.sequence = sequence->number,
		.name = event->name ? event->name : look_up(sequence, EVENT_NAMES, event->name_iid),
		.category = event->n_categories ? event->categories[0]
			    : event->n_category_iids
				    ? look_up(sequence, CATEGORIES, event->category_iids[0])
				    : NULL,
		.args = bytes__of(&args),
		.flows = bytes__of(&flows),
		.native = bytes__of(&native),
	};
	app_trace__add(foreign->trace, item);
}
