#include "formats/perfetto/write/app_packets.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "formats/perfetto/schema.h"

/* The shortest argument is a type and two NULs. */
#define MAX_ANNOTATIONS (MAX_APP_ARGS_BYTES / 3)

static int find_parent(struct task_packets *tasks, const struct event *event, uint64_t *parent,
		       struct buffer *out)
{
	const struct app_track *track = event->track;

	if (state__thread(tasks->state, event->host, track->tid))
		return task_packets__thread_track(tasks, track->tid, event->ts, parent, out);
	if (track->pid)
		return task_packets__process_track(tasks, track->pid, parent, out);
	*parent = track->parent ? TRACK_APP(track->parent) : 0;
	return 0;
}

int app_packets__track(struct task_packets *tasks, const struct event *event, struct buffer *out)
{
	const struct app_track *track = event->track;
	Pf__CounterDescriptor counter = PF__COUNTER_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__AppTrack exact = PF__APP_TRACK__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);
	int error = find_parent(tasks, event, &descriptor.parent, out);

	PB_SET(descriptor, uuid, TRACK_APP(track->id));
	descriptor.has_parent = descriptor.parent != 0;
	descriptor.name = (char *)track->name;
	counter.unit = track->unit && *track->unit ? (char *)track->unit : NULL;
	descriptor.counter = track->unit ? &counter : NULL;
	PB_SET(exact, parent, track->parent);
	PB_SET(exact, pid, track->pid);
	PB_SET(exact, tid, track->tid);
	packet.track_descriptor = &descriptor;
	packet.app_track = &exact;
	return error ? error : schema__append_packet(out, &packet);
}

void app_packets__annotate(Pf__Annotation *annotation, const struct app_arg *arg)
{
	pf__annotation__init(annotation);
	annotation->name = (char *)arg->key;
	if (arg->type == APP_ARG_TEXT)
		annotation->text = (char *)arg->text;
	else if (arg->type == APP_ARG_REAL)
		PB_SET(*annotation, real, arg->real);
	else if (arg->type == APP_ARG_BOOL)
		PB_SET(*annotation, truth, arg->number != 0);
	else
		PB_SET(*annotation, number, arg->number);
}

/* Protobuf lets the fields of one message be written in two parts. */
static int append_track_event(const struct app_event *app, struct buffer *out)
{
	size_t room = MIN(app->args.size / 3, MAX_ANNOTATIONS) + 1;
	AUTO_FREE Pf__Annotation *annotations = malloc(room * sizeof(*annotations));
	AUTO_FREE Pf__Annotation **list = malloc(room * sizeof(Pf__Annotation *));
	Pf__TrackEvent message = PF__TRACK_EVENT__INIT;
	struct bytes args = app->args;
	struct app_arg arg;
	uint8_t *packed;

	if (!annotations || !list)
		return -ENOMEM;
	for (size_t i = 0; i < room && app_args__take(&args, &arg); message.n_annotations = ++i)
		app_packets__annotate(list[i] = &annotations[i], &arg);
	message.annotations = list;
	message.has_type = app->type != APP_UNTYPED;
	message.type = app->type;
	PB_SET(message, track, TRACK_APP(app->track));
	message.name = *app->name ? (char *)app->name : NULL;
	message.n_categories = *app->category != '\0';
	message.categories = (char **)&app->category;
	message.has_counter_value = app->type == APP_COUNTER;
	message.counter_value = app->value;
	message.n_flows = app->flows.size / sizeof(uint64_t);
	message.n_ending_flows = MIN(app->ending_flows, message.n_flows);
	message.n_flows -= message.n_ending_flows;
	message.flows = (uint64_t *)app->flows.data;
	if (message.n_ending_flows)
		message.ending_flows = message.flows + message.n_flows;
	packed = buffer__extend(out, pf__track_event__get_packed_size(&message));
	if (packed)
		pf__track_event__pack(&message, packed);
	return packed ? 0 : -ENOMEM;
}

int app_packets__event(const struct event *event, struct buffer *out)
{
	const struct app_event *app = event->app;
	CLEANUP(buffer__free) struct buffer native = { 0 };
	Pf__AppPacket packet = PF__APP_PACKET__INIT;
	struct bytes prefix = { 0 };
	uint8_t *body;

	PB_SET(packet, timestamp, app->at_ns);
	PB_SET(packet, sequence_id, SEQUENCE_FIRST_APP + app->sequence);
	packet.has_noticed_ns = event->ts != app->at_ns;
	packet.noticed_ns = event->ts;
	packet.has_native_size = app->native.size > 0;
	packet.native_size = (uint32_t)app->native.size;
	if (app->type == APP_PACKET) {
		prefix = app->native;
	} else if (buffer__append(&native, app->native.data, app->native.size) ||
		   append_track_event(app, &native)) {
		return log__out_of_memory();
	} else {
		PB_SET(packet, track_event, ((ProtobufCBinaryData){ native.size, native.data }));
	}
	body = schema__start_packet(out, prefix.size + pf__app_packet__get_packed_size(&packet));
	if (!body)
		return log__out_of_memory();
	if (prefix.size)
		memcpy(body, prefix.data, prefix.size);
	pf__app_packet__pack(&packet, body + prefix.size);
	return 0;
}
