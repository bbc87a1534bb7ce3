#include "formats/perfetto/read/decode_sources.h"

#include <errno.h>

#include "formats/perfetto/native_sources.h"

static int add_event(struct decoder *decoder, struct source_event source, uint32_t owner_id,
		     uint64_t ts)
{
	struct arena *storage = &decoder->out->storage;
	struct event *event = decoder__add(decoder, EVENT_SOURCE, ts);

	source.args = arena__copy(storage, source.args, source.arg_count * sizeof(*source.args));
	if (!event || !source.args)
		return -ENOMEM;
	if (source.owner == OWNER_CPU)
		event->cpu = (uint16_t)owner_id;
	else if (source.owner == OWNER_THREAD)
		event->tid = owner_id;
	event->source = arena__copy(storage, &source, sizeof(source));
	return event->source ? 0 : -ENOMEM;
}

int decode_native_source(struct decoder *decoder, const Pf__KernelEvent *message, uint16_t cpu)
{
	struct arg args[MAX_NATIVE_ARGS];
	struct source_event source;

	if (!native_sources__decode(message, decoder->names, &source, args))
		return 0;
	return add_event(decoder, source, cpu, message->timestamp);
}

/* A text may be an address, of which there is no end, so it is not interned. */
static int decode_arg(struct decoder *decoder, const Pf__Annotation *annotation, struct arg *arg)
{
	*arg = (struct arg){ .key = names__intern_bytes(decoder->names, annotation->name),
			     .number = annotation->number };
	if (!annotation->text)
		return 0;
	arg->type = ARG_TEXT;
	arg->text = decoder__keep_text(decoder, annotation->text);
	return arg->text ? 0 : -ENOMEM;
}

static bool is_sound(const Pf__TrackEvent *message, const Pf__SourceTrack *track)
{
	uint32_t id_limit = track->owner == OWNER_CPU ? MAX_CPUS : MAX_TID + 1;

	return message->type >= TRACK_SLICE_BEGIN && message->type <= TRACK_COUNTER_VALUE &&
	       message->n_annotations <= MAX_ARGS && track->owner < OWNER_KINDS &&
	       track->owner_id < id_limit && track->lane <= UINT16_MAX;
}

int decode_source_packet(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__TrackEvent *message = packet->track_event;
	const Pf__SourceTrack *track = packet->source_track;
	struct arg args[MAX_ARGS];
	struct source_event source = { .type = (uint8_t)(message->type - TRACK_SLICE_BEGIN),
				       .owner = (uint8_t)track->owner,
				       .track = names__intern_bytes(decoder->names, track->name),
				       .lane = (uint16_t)track->lane,
				       .args = args,
				       .value = message->counter_value };

	if (!is_sound(message, track))
		return -EBADMSG;
	if (source.owner == OWNER_DEVICE || source.owner == OWNER_CGROUP)
		source.owner_name = names__intern_bytes(decoder->names, track->owner_name);
	if (source.type == SOURCE_BEGIN || source.type == SOURCE_INSTANT)
		source.name = names__intern_bytes(decoder->names, message->name);
	for (; source.arg_count < message->n_annotations; source.arg_count++)
		if (decode_arg(decoder, message->annotations[source.arg_count],
			       &args[source.arg_count]))
			return -ENOMEM;
	return add_event(decoder, source, track->owner_id, packet->timestamp);
}
