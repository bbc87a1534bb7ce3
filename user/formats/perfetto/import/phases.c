#include "formats/perfetto/import/phases.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "formats/chrome/letters.h"
#include "formats/perfetto/import/tracks.h"

enum instant_scope {
	SCOPE_GLOBAL = 1,
	SCOPE_PROCESS,
};

static const Pf__LegacyEvent *legacy_of(const struct foreign_event *event)
{
	static const Pf__LegacyEvent none = PF__LEGACY_EVENT__INIT;

	return event->message->legacy ? event->message->legacy : &none;
}

/* With no track of its own or by default, an event is on the thread of its sequence. */
static uint32_t find_node(const struct foreign_event *event)
{
	const struct foreign_sequence *sequence = event->sequence;
	const Pf__TrackEvent *message = event->message;
	const Pf__LegacyEvent *legacy = legacy_of(event);
	uint64_t uuid = message->has_track ? message->track : sequence->default_track;
	bool may_fall_back = !message->has_track || !message->has_type || legacy->has_tid;
	const struct foreign_track *track;
	int64_t pid = sequence->pid, tid = sequence->tid;

	if (uuid || !(legacy->has_pid || (sequence->has_thread && may_fall_back))) {
		track = foreign_tracks__find(event->foreign, uuid);
		return track ? track->node : 0;
	}
	if (legacy->has_pid) {
		pid = legacy->pid;
		tid = -1;
	}
	if (legacy->has_tid)
		tid = legacy->tid;
	return foreign_tracks__thread(event->foreign, pid, tid);
}

static uint32_t owner(const struct foreign_event *event, enum app_node_kind kind)
{
	return foreign_tracks__owner(event->foreign, event->item.node, kind);
}

static void add_native(struct foreign_event *event, const Pf__TrackEvent *fields)
{
	size_t size = pf__track_event__get_packed_size(fields);
	uint8_t *room = buffer__extend(&event->native, size);

	if (room)
		pf__track_event__pack(fields, room);
	else
		event->foreign->trace->error = log__out_of_memory();
}

static void add(struct foreign_event *event, enum app_item_kind kind, enum app_type type)
{
	struct app_trace *trace = event->foreign->trace;

	if (event->native.size > MAX_APP_NATIVE_BYTES) {
		app_trace__skip(trace, "the details of events that are too big");
		event->native.size = 0;
	}
	event->item.kind = kind;
	event->item.event.type = type;
	event->item.event.native = bytes__of(&event->native);
	app_trace__add(trace, event->item);
}

/* The event is kept without a type, so that Perfetto counts an error as it does for the input. */
static void reject(struct foreign_event *event)
{
	app_trace__skip(event->foreign->trace, "track events that lack a type, a thread or an id");
	event->item.node = app_trace__node(event->foreign->trace, 0, NODE_GROUP, "Malformed");
	add(event, ITEM_POINT, APP_UNTYPED);
}

/*
 * Perfetto pairs begins and ends itself, as in the original. Only where they must nest with
 * complete events does weft have to know their lengths.
 */
static void on_edge(struct foreign_event *event, enum app_type type)
{
	enum app_item_kind paired = type == APP_BEGIN ? ITEM_BEGIN : ITEM_END;

	event->item.key = event->item.node;
	add(event, event->foreign->has_complete_events ? paired : ITEM_POINT, type);
}

static void on_complete(struct foreign_event *event)
{
	int64_t duration_us = legacy_of(event)->duration_us;

	if (duration_us < 0 || duration_us >= MAX_APP_TIME_NS / (int64_t)NS_PER_US) {
		reject(event);
		return;
	}
	event->item.end += duration_us * (int64_t)NS_PER_US;
	add(event, ITEM_SLICE, APP_BEGIN);
}

static void on_instant(struct foreign_event *event)
{
	uint32_t scope = legacy_of(event)->instant_scope;
	uint32_t task = owner(event, scope == SCOPE_PROCESS ? NODE_PROCESS : NODE_THREAD);

	if (!task && scope != SCOPE_GLOBAL) {
		reject(event);
		return;
	}
	if (scope == SCOPE_GLOBAL || scope == SCOPE_PROCESS)
		event->item.node =
			app_trace__node(event->foreign->trace, scope == SCOPE_PROCESS ? task : 0,
					NODE_GROUP, "Instants");
	add(event, ITEM_POINT, APP_INSTANT);
}

/* The older kind, from S to F, is told apart by its name, and the newer by its category. */
static void on_async(struct foreign_event *event, char phase)
{
	const Pf__LegacyEvent *legacy = legacy_of(event);
	const struct app_event *app = &event->item.event;
	const char *scope = strchr("STpF", phase) && !legacy->id_scope ? app->name : app->category;
	uint32_t process = owner(event, NODE_PROCESS);
	uint64_t key = legacy->id | legacy->global_id | legacy->local_id;

	if (!legacy->has_id && !legacy->has_global_id && !(legacy->has_local_id && process)) {
		reject(event);
		return;
	}
	key = hash__bytes(&key, sizeof(key));
	if (legacy->has_local_id)
		key += process;
	key = hash__mix(key, scope);
	event->item.key = hash__mix(key, legacy->id_scope ? legacy->id_scope : "");
	event->item.node = app_trace__node(event->foreign->trace, process, NODE_FLAT,
					   *app->category ? app->category : "Async");
	add(event, chrome_letters__async_kind(phase), APP_INSTANT);
}

/* If weft pairs the slices, it also finds the one that a flow is in. Otherwise Perfetto does. */
static void on_flow(struct foreign_event *event, char phase)
{
	const Pf__LegacyEvent *legacy = legacy_of(event);
	const struct app_event *app = &event->item.event;
	Pf__LegacyEvent flow = PF__LEGACY_EVENT__INIT;
	Pf__TrackEvent fields = PF__TRACK_EVENT__INIT;

	if (event->foreign->has_complete_events && legacy->has_id) {
		event->item.key = hash__mix(hash__mix(legacy->id, app->category), app->name);
		add(event, chrome_letters__flow_kind(phase, legacy->binds_to_enclosing),
		    APP_UNTYPED);
		return;
	}
	PB_SET(flow, phase, (unsigned char)phase);
	PB_SET(flow, binds_to_enclosing, legacy->binds_to_enclosing);
	flow.has_id = legacy->has_id;
	flow.id = legacy->id;
	fields.legacy = &flow;
	add_native(event, &fields);
	add(event, ITEM_POINT, APP_UNTYPED);
}

static void on_metadata(struct foreign_event *event)
{
	const Pf__TrackEvent *message = event->message;
	const char *name = message->n_annotations ? message->annotations[0]->text : NULL;
	struct app_trace *trace = event->foreign->trace;

	if (strcmp(event->item.event.name, "thread_name") == 0)
		app_trace__name(trace, owner(event, NODE_THREAD), name);
	else if (strcmp(event->item.event.name, "process_name") == 0)
		app_trace__name(trace, owner(event, NODE_PROCESS), name);
	else
		app_trace__skip(trace, "metadata other than names, such as sort orders");
}

/* A thread's times become absolute, since their sequence's state does not pass through. */
static void keep_legacy_details(struct foreign_event *event)
{
	const Pf__TrackEvent *message = event->message;
	const Pf__LegacyEvent *legacy = legacy_of(event);
	struct foreign_sequence *sequence = event->sequence;
	Pf__LegacyEvent flow = PF__LEGACY_EVENT__INIT;
	Pf__TrackEvent fields = PF__TRACK_EVENT__INIT;

	sequence->thread_time_us += message->thread_delta_us;
	sequence->instructions += message->instructions_delta;
	if (message->has_thread_delta_us)
		PB_SET(fields, thread_us, sequence->thread_time_us);
	else if (message->has_thread_us)
		PB_SET(fields, thread_us, message->thread_us);
	if (message->has_instructions_delta)
		PB_SET(fields, instructions, sequence->instructions);
	else if (message->has_instructions)
		PB_SET(fields, instructions, message->instructions);
	if (legacy->has_bind_id) {
		PB_SET(flow, bind_id, legacy->bind_id);
		PB_SET(flow, flow_direction, legacy->flow_direction);
		fields.legacy = &flow;
	}
	if (fields.has_thread_us || fields.has_instructions || fields.legacy)
		add_native(event, &fields);
}

static void on_phase(struct foreign_event *event, char phase)
{
	if (strchr("benSTpF", phase))
		on_async(event, phase);
	else if (strchr("stf", phase))
		on_flow(event, phase);
	else if (strchr("iI", phase))
		on_instant(event);
	else if (phase == 'R')
		add(event, ITEM_POINT, APP_INSTANT);
	else if (phase == 'M' && owner(event, NODE_PROCESS))
		on_metadata(event);
	else if (!owner(event, NODE_THREAD))
		reject(event);
	else if (phase == 'X')
		on_complete(event);
	else if (phase == 'B' || phase == 'E')
		on_edge(event, phase == 'B' ? APP_BEGIN : APP_END);
	else
		app_trace__skip(event->foreign->trace,
				"events of other types, such as samples and objects");
}

void foreign_phases__add(struct foreign_event *event)
{
	struct app_trace *trace = event->foreign->trace;
	uint32_t type = event->message->type;
	char phase = (char)legacy_of(event)->phase;

	event->item.node = find_node(event);
	if (!event->item.node)
		return;
	keep_legacy_details(event);
	if (type > APP_COUNTER || app_trace__at(trace, event->item.node)->kind == NODE_COUNTER)
		app_trace__skip(trace, "track events of other types, such as states");
	else if (phase)
		on_phase(event, phase);
	else if (type == APP_UNTYPED)
		reject(event);
	else if (type == APP_INSTANT)
		add(event, ITEM_POINT, APP_INSTANT);
	else
		on_edge(event, type);
}
