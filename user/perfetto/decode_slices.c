#include <errno.h>

#include "base/text.h"
#include "perfetto/decoding.h"

enum intern_table {
	EVENT_NAMES,
	ANNOTATION_NAMES,
	ANNOTATION_TEXTS,
	INTERN_TABLES,
};

static const struct name *look_up(struct decoder *decoder, enum intern_table table, uint64_t iid)
{
	return idmap__get(&decoder->interned, iid * INTERN_TABLES + table);
}

static int learn(struct decoder *decoder, enum intern_table table, Pf__InternedString **entries,
		 size_t count)
{
	char text[MAX_NAME_LENGTH + 1];

	for (size_t i = 0; i < count; i++) {
		text__clean_into(text, sizeof(text), entries[i]->text ? entries[i]->text : "");
		if (idmap__put(&decoder->interned, entries[i]->iid * INTERN_TABLES + table,
			       (void *)names__intern(decoder->names, text)))
			return -ENOMEM;
	}
	return 0;
}

static int learn_all(struct decoder *decoder, const Pf__InternedData *data)
{
	int error = learn(decoder, EVENT_NAMES, data->event_names, data->n_event_names);

	if (!error)
		error = learn(decoder, ANNOTATION_NAMES, data->annotation_names,
			      data->n_annotation_names);
	if (!error)
		error = learn(decoder, ANNOTATION_TEXTS, data->annotation_texts,
			      data->n_annotation_texts);
	return error;
}

static int decode_arg(struct decoder *decoder, const Pf__Annotation *annotation, struct arg *arg)
{
	*arg = (struct arg){ .key = look_up(decoder, ANNOTATION_NAMES, annotation->name_iid),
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
		arg->name = look_up(decoder, ANNOTATION_TEXTS, annotation->text_iid);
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
	bool begins = slice->type == TRACK_SLICE_BEGIN;
	uint64_t ts = packet->timestamp;
	struct event *event;

	if (!packet->has_timestamp_clock_id)
		ts = decoder->delta_clock += ts;
	event = decoder__add(decoder, begins ? EVENT_SLICE_BEGIN : EVENT_SLICE_END, ts);
	if (!event)
		return -ENOMEM;
	event->tid = slice->track & MAX_TID;
	if (begins) {
		event->slice.name = look_up(decoder, EVENT_NAMES, slice->name_iid);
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
