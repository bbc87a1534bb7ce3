#include "formats/perfetto/write/source_packets.h"

#include "formats/perfetto/schema.h"

/* The slot holds the track's UUID, once it is described. */
struct state_slot source_packets__claim(struct state *state)
{
	return state__claim(state, (struct slot_sizes){ .track = sizeof(uint64_t) },
			    SLICES_IGNORED);
}

static int describe(struct source_packets *sources, const struct event *event, uint64_t uuid,
		    struct buffer *out)
{
	Pf__CounterDescriptor counter = PF__COUNTER_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);
	char title[TRACK_TITLE_SIZE], name[TRACK_TITLE_SIZE + TRACK_SUFFIX_SIZE];
	int error = 0;

	descriptor.has_parent = event->source->owner == OWNER_THREAD;
	if (descriptor.has_parent)
		error = task_packets__thread_track(sources->tasks, event->tid, event->ts,
						   &descriptor.parent, out);
	event__track_title(event, title);
	snprintf(name, sizeof(name), "%s%s", title, descriptor.has_parent ? "" : sources->suffix);
	PB_SET(descriptor, uuid, uuid);
	descriptor.name = name;
	descriptor.counter = event->source->type == SOURCE_COUNTER ? &counter : NULL;
	packet.track_descriptor = &descriptor;
	return error ? error : schema__append_packet(out, &packet);
}

static void annotate(Pf__Annotation *annotation, const struct arg *arg)
{
	pf__annotation__init(annotation);
	annotation->name = (char *)arg->key->text;
	if (arg->type == ARG_INT)
		PB_SET(*annotation, number, arg->number);
	else
		annotation->text = (char *)(arg->type == ARG_TEXT ? arg->text : arg->name->text);
}

/* Every packet names its track in full, since a chunk stands alone. */
static int append_event(const struct event *event, uint64_t uuid, struct buffer *out)
{
	const struct source_event *source = event->source;
	Pf__Annotation annotations[MAX_ARGS], *list[MAX_ARGS];
	Pf__TrackEvent message = PF__TRACK_EVENT__INIT;
	Pf__SourceTrack track = PF__SOURCE_TRACK__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	for (uint8_t i = 0; i < source->arg_count; i++) {
		annotate(&annotations[i], &source->args[i]);
		list[i] = &annotations[i];
	}
	message.annotations = list;
	message.n_annotations = source->arg_count;
	message.name = source->name ? (char *)source->name->text : NULL;
	PB_SET(message, type, TRACK_SLICE_BEGIN + source->type);
	PB_SET(message, track, uuid);
	if (source->type == SOURCE_COUNTER)
		PB_SET(message, counter_value, source->value);
	track.name = (char *)source->track->text;
	track.owner_name = source->owner_name ? (char *)source->owner_name->text : NULL;
	PB_SET(track, owner, source->owner);
	PB_SET(track, owner_id, source->owner == OWNER_CPU ? event->cpu : event->tid);
	if (source->lane)
		PB_SET(track, lane, source->lane);
	packet.track_event = &message;
	packet.source_track = &track;
	return schema__append_packet(out, &packet);
}

int source_packets__add(struct source_packets *sources, const struct event *event,
			struct buffer *out)
{
	uint64_t *uuid = slot_of(sources->tasks->state->track, sources->slot.track);
	int error = 0;

	if (!*uuid) {
		*uuid = TRACK_SOURCE(++sources->track_count);
		error = describe(sources, event, *uuid, out);
	}
	return error ? error : append_event(event, *uuid, out);
}
