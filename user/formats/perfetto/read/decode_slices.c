/*
 * Decodes slices, the hot path, by hand. It takes only what the slice encoder writes, and leaves
 * the rest of that sequence to protobuf-c. The round-trip tests hold the two together.
 */
#include "formats/perfetto/read/decode_slices.h"

#include <endian.h>
#include <errno.h>

#include "formats/perfetto/slice_tags.h"

struct cursor {
	const uint8_t *at, *end;
};

/* A fault moves the cursor to its end, so that one check after many reads is enough. */
static inline uint64_t take_number(struct cursor *cursor, bool *is_bad)
{
	uint64_t value = 0;
	const uint8_t *next;

	if (cursor->at < cursor->end && *cursor->at < 0x80)
		return *cursor->at++;
	next = varint__get(cursor->at, cursor->end, &value);
	*is_bad |= !next;
	cursor->at = next ? next : cursor->end;
	return value;
}

static inline struct cursor take_bytes(struct cursor *cursor, uint64_t size, bool *is_bad)
{
	struct cursor bytes = { cursor->at, cursor->at };

	*is_bad |= size > (size_t)(cursor->end - cursor->at);
	bytes.end = cursor->at = *is_bad ? cursor->end : cursor->at + size;
	return bytes;
}

static int decode_text(struct decoder *decoder, struct cursor bytes, struct arg *arg)
{
	size_t size = (size_t)(bytes.end - bytes.at);
	char *raw = arena__alloc(&decoder->packet_arena, size + 1);

	if (raw)
		*(char *)mempcpy(raw, bytes.at, size) = '\0';
	arg->type = ARG_TEXT;
	arg->text = raw ? decoder__keep_text(decoder, raw) : NULL;
	arena__reset(&decoder->packet_arena);
	return arg->text ? 0 : -ENOMEM;
}

static inline int decode_arg(struct decoder *decoder, struct cursor fields, struct arg *arg)
{
	bool is_bad = false;
	uint64_t key_tag = take_number(&fields, &is_bad), key = take_number(&fields, &is_bad);
	uint64_t tag = take_number(&fields, &is_bad), value = take_number(&fields, &is_bad);

	*arg = (struct arg){ .key = decoder__look_up(decoder, ANNOTATION_NAMES, key),
			     .number = (int64_t)value };
	if (is_bad || key_tag != TAG_ANNOTATION_NAME || !arg->key)
		return -EBADMSG;
	if (tag == TAG_ANNOTATION_NUMBER)
		return 0;
	if (tag == TAG_ANNOTATION_TEXT && value <= (size_t)(fields.end - fields.at))
		return decode_text(decoder, take_bytes(&fields, value, &is_bad), arg);
	if (value >= FIRST_PASSING_IID) {
		arg->type = ARG_TEXT;
		arg->text = decoder__look_up(decoder, PASSING_TEXTS, value);
		return tag == TAG_ANNOTATION_TEXT_IID && arg->text ? 0 : -EBADMSG;
	}
	arg->type = ARG_NAME;
	arg->name = decoder__look_up(decoder, ANNOTATION_TEXTS, value);
	return tag == TAG_ANNOTATION_TEXT_IID && arg->name ? 0 : -EBADMSG;
}

static inline int place_on_track(struct event *event, uint64_t track, uint64_t category)
{
	bool is_lane = track & TRACK_IS_LANE;
	uint64_t kind = category || !is_lane ? category : TRACK_LANE_KIND(track);

	event->tid = is_lane ? event->tid : track & MAX_TID;
	event->slice.lane = is_lane ? (uint16_t)track : 0;
	event->slice.kind = (uint8_t)kind;
	return kind < SLICE_KINDS ? 0 : -EBADMSG;
}

static inline int decode_track_event(struct decoder *decoder, struct cursor fields,
				     struct event *event)
{
	uint64_t type = 0, name = 0, track = 0, category = 0, flow = 0;
	struct arg args[MAX_ARGS];
	bool is_bad = false;
	uint8_t count = 0;
	int error = 0;

	while (fields.at < fields.end && !error) {
		uint64_t tag = take_number(&fields, &is_bad);
		uint64_t value =
			tag == TAG_EVENT_FLOW ? sizeof(flow) : take_number(&fields, &is_bad);

		if (tag == TAG_EVENT_TYPE)
			type = value;
		else if (tag == TAG_EVENT_TRACK)
			track = value;
		else if (tag == TAG_EVENT_NAME)
			name = value;
		else if (tag == TAG_EVENT_ANNOTATION && count < MAX_ARGS)
			error = decode_arg(decoder, take_bytes(&fields, value, &is_bad),
					   &args[count++]);
		else if (tag == TAG_EVENT_CATEGORY)
			category = value;
		else if (tag == TAG_EVENT_FLOW && (size_t)(fields.end - fields.at) >= value)
			memcpy(&flow, take_bytes(&fields, value, &is_bad).at, sizeof(flow));
		else
			error = -EBADMSG;
	}
	is_bad |= type != TRACK_SLICE_BEGIN && type != TRACK_SLICE_END && type != TRACK_INSTANT;
	if (error || is_bad)
		return error ? error : -EBADMSG;
	if (type == TRACK_SLICE_END) {
		event->kind = EVENT_SLICE_END;
	} else {
		event->kind = type == TRACK_INSTANT ? EVENT_INSTANT : EVENT_SLICE_BEGIN;
		event->slice.name = decoder__look_up(decoder, EVENT_NAMES, name);
		if (!event->slice.name)
			return -EBADMSG;
	}
	event->slice.flow = (uint32_t)le64toh(flow);
	event->slice.arg_count = count;
	if (count && !(event->slice.args =
			       arena__copy(&decoder->out->storage, args, count * sizeof(args[0]))))
		return -ENOMEM;
	return place_on_track(event, track, category);
}

int decode_slice(struct decoder *decoder, struct bytes body)
{
	struct cursor fields = { body.data, body.data + body.size }, track_event;
	bool is_bad = false, is_late = false;
	uint64_t ts, noticed_ns = 0;
	struct event *event;

	if (take_number(&fields, &is_bad) != TAG_PACKET_TIMESTAMP)
		return NOT_A_SLICE;
	ts = take_number(&fields, &is_bad);
	if (take_number(&fields, &is_bad) != TAG_PACKET_SEQUENCE ||
	    take_number(&fields, &is_bad) != SEQUENCE_SLICES ||
	    take_number(&fields, &is_bad) != TAG_PACKET_TRACK_EVENT)
		return NOT_A_SLICE;
	track_event = take_bytes(&fields, take_number(&fields, &is_bad), &is_bad);
	event = decoder__add(decoder, EVENT_SLICE_BEGIN, 0);
	if (!event)
		return -ENOMEM;
	while (fields.at < fields.end) {
		uint64_t tag = take_number(&fields, &is_bad), value = take_number(&fields, &is_bad);

		if (tag == TAG_PACKET_CLOCK)
			is_late = true;
		else if (tag == TAG_PACKET_NOTICED_NS)
			noticed_ns = value;
		else if (tag == TAG_PACKET_MARKED_BY)
			event->tid = (uint32_t)value;
	}
	if (!is_late)
		decoder->delta_clock += ts;
	event->ts = is_late ? ts : decoder->delta_clock;
	if (noticed_ns) {
		event->slice.cut_ns = event->ts;
		event->ts = noticed_ns;
	}
	return is_bad ? -EBADMSG : decode_track_event(decoder, track_event, event);
}

static int learn_text(struct decoder *decoder, Pf__InternedString *entry)
{
	if (entry->iid < FIRST_PASSING_IID)
		return decoder__learn_names(decoder, ANNOTATION_TEXTS, &entry, 1);
	return decoder__remember(decoder, PASSING_TEXTS, entry->iid,
				 decoder__keep_text(decoder, entry->text ? entry->text : ""));
}

int decode_slice_state(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__ClockSnapshot *snapshot = packet->clock_snapshot;
	const Pf__InternedData *data = packet->interned_data;
	int error;

	for (size_t i = 0; snapshot && i < snapshot->n_clocks; i++)
		if (snapshot->clocks[i]->id == PERFETTO_DELTA_CLOCK)
			decoder->delta_clock = snapshot->clocks[i]->timestamp;
	if (!data)
		return packet->track_event ? -EBADMSG : 0;
	error = decoder__learn_names(decoder, EVENT_NAMES, data->event_names, data->n_event_names);
	if (!error)
		error = decoder__learn_names(decoder, ANNOTATION_NAMES, data->annotation_names,
					     data->n_annotation_names);
	for (size_t i = 0; i < data->n_annotation_texts && !error; i++)
		error = learn_text(decoder, data->annotation_texts[i]);
	return error;
}
