#include <errno.h>

#include "perfetto/decoding.h"

static int learn_all(struct decoder *decoder, const Pf__InternedData *data)
{
	int error =
		decoder__learn_names(decoder, EVENT_NAMES, data->event_names, data->n_event_names);

	if (!error)
		error = decoder__learn_names(decoder, ANNOTATION_NAMES, data->annotation_names,
					     data->n_annotation_names);
	if (!error)
		error = decoder__learn_names(decoder, ANNOTATION_TEXTS, data->annotation_texts,
					     data->n_annotation_texts);
	return error;
}

static int decode_arg(struct decoder *decoder, const Pf__Annotation *annotation, struct arg *arg)
{
	*arg = (struct arg){ .key = decoder__look_up(decoder, ANNOTATION_NAMES,
						     annotation->name_iid),
			     .number = annotation->number };
	if (!arg->key)
		return -EBADMSG;
	if (annotation->text) {
		arg->type = ARG_TEXT;
		arg->text = decoder__keep_text(decoder, annotation->text);
		return arg->text ? 0 : -ENOMEM;
	}
	if (annotation->has_text_iid) {
		arg->type = ARG_NAME;
		arg->name = decoder__look_up(decoder, ANNOTATION_TEXTS, annotation->text_iid);
		return arg->name ? 0 : -EBADMSG;
	}
	return 0;
}

static int decode_args(struct decoder *decoder, const Pf__TrackEvent *slice, struct event *event)
{
	struct arg *args;
	int error = 0;

	if (slice->n_annotations > MAX_ARGS)
		return -EBADMSG;
	args = arena__alloc(&decoder->out->storage, slice->n_annotations * sizeof(*args));
	if (!args)
		return -ENOMEM;
	for (size_t i = 0; i < slice->n_annotations && !error; i++)
		error = decode_arg(decoder, slice->annotations[i], &args[i]);
	event->slice.args = args;
	event->slice.arg_count = (uint8_t)slice->n_annotations;
	return error;
}

static int decode_slice(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__TrackEvent *slice = packet->track_event;
	bool begins = slice->type != TRACK_SLICE_END;
	uint64_t ts = packet->timestamp;
	struct event *event;

	if (!packet->has_timestamp_clock_id)
		ts = decoder->delta_clock += ts;
	event = decoder__add(decoder,
			     slice->type == TRACK_INSTANT ? EVENT_INSTANT
			     : begins			  ? EVENT_SLICE_BEGIN
							  : EVENT_SLICE_END,
			     ts);
	if (!event)
		return -ENOMEM;
	event->tid = slice->track & MAX_TID;
	if (slice->track & TRACK_IS_LANE) {
		event->tid = packet->marked_by;
		event->slice.lane = (uint16_t)slice->track;
		event->slice.kind = TRACK_LANE_KIND(slice->track);
	}
	if (slice->n_category_iids)
		event->slice.kind = (uint8_t)slice->category_iids[0];
	if (event->slice.kind >= SLICE_KINDS)
		return -EBADMSG;
	event->slice.flow = slice->n_flows ? (uint32_t)slice->flows[0] : 0;
	if (begins) {
		event->slice.name = decoder__look_up(decoder, EVENT_NAMES, slice->name_iid);
		if (!event->slice.name)
			return -EBADMSG;
	} else if (packet->has_noticed_ns) {
		event->ts = packet->noticed_ns;
		event->slice.cut_ns = ts;
	}
	return decode_args(decoder, slice, event);
}

int decode_slice_packet(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__ClockSnapshot *snapshot = packet->clock_snapshot;

	for (size_t i = 0; snapshot && i < snapshot->n_clocks; i++)
		if (snapshot->clocks[i]->id == PERFETTO_DELTA_CLOCK)
			decoder->delta_clock = snapshot->clocks[i]->timestamp;
	if (packet->interned_data)
		return learn_all(decoder, packet->interned_data);
	return packet->track_event ? decode_slice(decoder, packet) : 0;
}
