#include "formats/perfetto/write/slice_encoder.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text_hash.h"
#include "formats/perfetto/schema.h"
#include "formats/perfetto/slice_tags.h"
#include "formats/perfetto/write/fields.h"

/* More than a slice's own fields can take, and than an annotation can without its text. */
#define PACKET_OVERHEAD 96
#define ANNOTATION_OVERHEAD ((size_t)32)
#define MAX_OVERHEAD (PACKET_OVERHEAD + MAX_ARGS * ANNOTATION_OVERHEAD)

#define TAG_PACKET_INTERNED BYTES_TAG(12)
#define TAG_INTERNED_EVENT_NAME BYTES_TAG(2)
#define TAG_INTERNED_ANNOTATION_NAME BYTES_TAG(3)
#define TAG_INTERNED_ANNOTATION_TEXT BYTES_TAG(29)
#define TAG_STRING_IID VARINT_TAG(1)
#define TAG_STRING_TEXT BYTES_TAG(2)

enum intern_table {
	EVENT_NAMES = 1,
	ANNOTATION_NAMES = 2,
	ANNOTATION_TEXTS = 4,
};

_Static_assert(MAX_NAMES < FIRST_PASSING_IID, "names and passing texts share a table");

static uint64_t iid_of(const struct name *name)
{
	return name->id + 1ULL;
}

static int start_chunk(struct slice_encoder *encoder, struct buffer *out)
{
	Pf__Clock boot = PF__CLOCK__INIT, delta = PF__CLOCK__INIT, *clocks[] = { &boot, &delta };
	Pf__ClockSnapshot snapshot = PF__CLOCK_SNAPSHOT__INIT;
	Pf__PacketDefaults defaults = PF__PACKET_DEFAULTS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	PB_SET(boot, id, PERFETTO_BOOTTIME);
	PB_SET(boot, timestamp, encoder->last_ts);
	PB_SET(delta, id, PERFETTO_DELTA_CLOCK);
	PB_SET(delta, timestamp, encoder->last_ts);
	PB_SET(delta, is_incremental, true);
	snapshot.n_clocks = ARRAY_SIZE(clocks);
	snapshot.clocks = clocks;
	PB_SET(defaults, timestamp_clock_id, PERFETTO_DELTA_CLOCK);
	PB_SET(packet, sequence_id, SEQUENCE_SLICES);
	PB_SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	packet.clock_snapshot = &snapshot;
	packet.defaults = &defaults;
	encoder->chunk_started = true;
	return schema__append_packet(out, &packet);
}

static uint64_t tag_of(enum intern_table table)
{
	if (table == EVENT_NAMES)
		return TAG_INTERNED_EVENT_NAME;
	return table == ANNOTATION_NAMES ? TAG_INTERNED_ANNOTATION_NAME
					 : TAG_INTERNED_ANNOTATION_TEXT;
}

/* On a large host each chunk names hundreds of files anew, so this is hot too. */
static int define_text(enum intern_table table, uint64_t iid, const char *text, struct buffer *out)
{
	size_t size = strlen(text);
	uint8_t *next = buffer__reserve(out, PACKET_OVERHEAD + size), *packet, *data, *entry;

	if (!next)
		return log__out_of_memory();
	packet = begin_message(next, PACKET_TAG);
	next = put_field(packet, TAG_PACKET_SEQUENCE, SEQUENCE_SLICES);
	data = begin_message(next, TAG_PACKET_INTERNED);
	entry = begin_message(data, tag_of(table));
	next = put_field(entry, TAG_STRING_IID, iid);
	next = put_bytes(next, TAG_STRING_TEXT, text, size);
	next = end_message(data, end_message(entry, next));
	out->size = (size_t)(end_message(packet, next) - out->data);
	return 0;
}

static int define_name(struct slice_encoder *encoder, enum intern_table table,
		       const struct name *name, struct buffer *out)
{
	if (name->id >= encoder->interned.size) {
		size_t missing = name->id + 1 - encoder->interned.size;
		void *added = buffer__extend(&encoder->interned, missing);

		if (!added)
			return log__out_of_memory();
		memset(added, 0, missing);
	}
	encoder->interned.data[name->id] |= table;
	return define_text(table, iid_of(name), name->text, out);
}

/* Every read of a file names it, and yet a million files must not fill the table of names. */
static bool is_passing_text(const struct arg *arg)
{
	return arg->type == ARG_TEXT && arg->key->id >= NAME_FILE &&
	       arg->key->id <= NAME_RET_PROTOCOL;
}

/* A text that has lost its place to another is told again. */
static int intern_passing_text(struct slice_encoder *encoder, const char *text, uint32_t *iid,
			       struct buffer *out)
{
	struct buffer *texts = &encoder->passing_texts;
	size_t size = strlen(text) + 1;
	uint32_t *place = &encoder->passing_ends[text_hash(text, size) % PASSING_TEXT_PLACES];
	uint32_t end = *place;
	char *copy;

	/* Each text is kept between NULs, so that none is taken for the tail of a longer one. */
	if (end > size && !texts->data[end - size - 1] &&
	    memcmp(texts->data + end - size, text, size) == 0) {
		*iid = FIRST_PASSING_IID + end;
		return 0;
	}
	copy = buffer__extend(texts, 1 + size);
	if (!copy)
		return log__out_of_memory();
	*copy = '\0';
	memcpy(copy + 1, text, size);
	*place = (uint32_t)texts->size;
	*iid = FIRST_PASSING_IID + (uint32_t)texts->size;
	return define_text(ANNOTATION_TEXTS, *iid, text, out);
}

/* A kind is its own iid. */
static int define_categories(struct slice_encoder *encoder, struct buffer *out)
{
	Pf__InternedString entries[SLICE_KINDS], *list[SLICE_KINDS];
	Pf__InternedData data = PF__INTERNED_DATA__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	for (unsigned int kind = SLICE_FUNCTION; kind < SLICE_KINDS; kind++) {
		pf__interned_string__init(&entries[kind]);
		PB_SET(entries[kind], iid, kind);
		entries[kind].text = (char *)slice_kind_names[kind];
		list[data.n_categories++] = &entries[kind];
	}
	data.categories = list;
	PB_SET(packet, sequence_id, SEQUENCE_SLICES);
	packet.interned_data = &data;
	encoder->has_categories = true;
	return schema__append_packet(out, &packet);
}

static inline bool is_interned(const struct slice_encoder *encoder, enum intern_table table,
			       const struct name *name)
{
	return name->id < encoder->interned.size && (encoder->interned.data[name->id] & table);
}

static int intern(struct slice_encoder *encoder, enum intern_table table, const struct name *name,
		  struct buffer *out)
{
	return is_interned(encoder, table, name) ? 0 : define_name(encoder, table, name, out);
}

/* `iids` gets one for each argument that is a text: 0 if that is written in place. */
static int intern_all(struct slice_encoder *encoder, const struct event *event, uint32_t *iids,
		      struct buffer *out)
{
	int error = 0;

	if (event->slice.kind && !encoder->has_categories)
		error = define_categories(encoder, out);
	if (event->kind != EVENT_SLICE_END && !error)
		error = intern(encoder, EVENT_NAMES, event->slice.name, out);
	for (uint8_t i = 0; i < event->slice.arg_count && !error; i++) {
		const struct arg *arg = &event->slice.args[i];

		error = intern(encoder, ANNOTATION_NAMES, arg->key, out);
		if (!error && arg->type == ARG_NAME)
			error = intern(encoder, ANNOTATION_TEXTS, arg->name, out);
		iids[i] = 0;
		if (!error && is_passing_text(arg))
			error = intern_passing_text(encoder, arg->text, &iids[i], out);
	}
	return error;
}

static inline uint8_t *put_annotation(uint8_t *out, const struct arg *arg, const uint32_t *iid)
{
	uint8_t *body = begin_message(out, TAG_EVENT_ANNOTATION);

	out = put_field(body, TAG_ANNOTATION_NAME, iid_of(arg->key));
	if (arg->type == ARG_INT) {
		out = put_field(out, TAG_ANNOTATION_NUMBER, (uint64_t)arg->number);
	} else if (arg->type == ARG_NAME) {
		out = put_field(out, TAG_ANNOTATION_TEXT_IID, iid_of(arg->name));
	} else if (*iid) {
		out = put_field(out, TAG_ANNOTATION_TEXT_IID, *iid);
	} else {
		out = put_bytes(out, TAG_ANNOTATION_TEXT, arg->text, strlen(arg->text));
	}
	return end_message(body, out);
}

static inline uint8_t *put_track_event(uint8_t *out, const struct event *event,
				       const uint32_t *iids, uint64_t track)
{
	/* Copied, since the compiler must assume that any byte written changes the event. */
	const uint16_t kind = event->kind;
	const __typeof__(event->slice) slice = event->slice;
	uint8_t *body = out = begin_message(out, TAG_PACKET_TRACK_EVENT);
	uint64_t flow = htole64(slice.flow);

	if (kind != EVENT_SLICE_END && slice.kind)
		out = put_field(out, TAG_EVENT_CATEGORY, slice.kind);
	for (size_t i = 0; i < slice.arg_count; i++)
		out = put_annotation(out, &slice.args[i], &iids[i]);
	if (kind == EVENT_SLICE_END) {
		out = put_field(out, TAG_EVENT_TYPE, TRACK_SLICE_END);
	} else {
		out = put_field(out, TAG_EVENT_TYPE,
				kind == EVENT_INSTANT ? TRACK_INSTANT : TRACK_SLICE_BEGIN);
		out = put_field(out, TAG_EVENT_NAME, iid_of(slice.name));
	}
	out = put_field(out, TAG_EVENT_TRACK, track);
	if (flow)
		out = mempcpy(varint__put(out, TAG_EVENT_FLOW), &flow, sizeof(flow));
	return end_message(body, out);
}

/* `out` has the room. */
static inline void put_packet(struct slice_encoder *encoder, const struct event *event,
			      const uint32_t *iids, uint64_t track, struct buffer *out)
{
	bool is_cut = event->kind == EVENT_SLICE_END && event->slice.cut_ns;
	uint64_t ts = is_cut ? event->slice.cut_ns : event->ts, last_ts = encoder->last_ts;
	/* The delta clock cannot go back, so a late event names the boot clock. */
	bool is_late = ts < last_ts;
	uint8_t *body = begin_message(out->data + out->size, PACKET_TAG), *next;

	prefetch_for_append(body);
	next = put_field(body, TAG_PACKET_TIMESTAMP, is_late ? ts : ts - last_ts);
	next = put_field(next, TAG_PACKET_SEQUENCE, SEQUENCE_SLICES);
	next = put_track_event(next, event, iids, track);
	if (is_late)
		next = put_field(next, TAG_PACKET_CLOCK, PERFETTO_BOOTTIME);
	else
		encoder->last_ts = ts;
	if (is_cut)
		next = put_field(next, TAG_PACKET_NOTICED_NS, event->ts);
	if (event->slice.lane)
		next = put_field(next, TAG_PACKET_MARKED_BY, event->tid);
	out->size = (size_t)(end_message(body, next) - out->data);
}

/* The room that the event's texts take. */
static size_t text_size(const struct event *event)
{
	size_t size = 0;

	for (uint8_t i = 0; i < event->slice.arg_count; i++)
		if (event->slice.args[i].type == ARG_TEXT)
			size += strlen(event->slice.args[i].text);
	return size;
}

static NEVER_INLINE int prepare(struct slice_encoder *encoder, const struct event *event,
				uint32_t *iids, struct buffer *out)
{
	int error = encoder->chunk_started ? 0 : start_chunk(encoder, out);

	if (!error)
		error = intern_all(encoder, event, iids, out);
	if (!error && !buffer__reserve(out, MAX_OVERHEAD + text_size(event)))
		return log__out_of_memory();
	return error;
}

/* Mostly the chunk has the event's names already, and it has no text but its file's name. */
static inline bool is_plain(const struct slice_encoder *encoder, const struct event *event,
			    const struct arg **file)
{
	if (!encoder->chunk_started || (event->slice.kind && !encoder->has_categories))
		return false;
	for (size_t i = 0; i < event->slice.arg_count; i++) {
		const struct arg *arg = &event->slice.args[i];

		if (!is_interned(encoder, ANNOTATION_NAMES, arg->key))
			return false;
		if (arg->type == ARG_INT)
			continue;
		if (*file || !is_passing_text(arg))
			return false;
		*file = arg;
	}
	return event->kind == EVENT_SLICE_END ||
	       is_interned(encoder, EVENT_NAMES, event->slice.name);
}

int slice_encoder__add(struct slice_encoder *encoder, const struct event *event, uint64_t track,
		       struct buffer *out)
{
	const struct arg *file = NULL;
	uint32_t iids[MAX_ARGS];
	int error = 0;

	if (!is_plain(encoder, event, &file))
		error = prepare(encoder, event, iids, out);
	else if (file)
		error = intern_passing_text(encoder, file->text, &iids[file - event->slice.args],
					    out);
	if (error)
		return error;
	if (!buffer__reserve(out, MAX_OVERHEAD))
		return log__out_of_memory();
	put_packet(encoder, event, iids, track, out);
	return 0;
}

void slice_encoder__restart(struct slice_encoder *encoder)
{
	encoder->chunk_started = encoder->has_categories = false;
	encoder->interned.size = encoder->passing_texts.size = 0;
	memset(encoder->passing_ends, 0, sizeof(encoder->passing_ends));
}

void slice_encoder__free(struct slice_encoder *encoder)
{
	buffer__free(&encoder->interned);
	buffer__free(&encoder->passing_texts);
}
