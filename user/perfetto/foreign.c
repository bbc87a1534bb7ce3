/* The packets of another program's Perfetto file, and the state of its sequences. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "perfetto/codec.h"
#include "perfetto/foreign_state.h"
#include "perfetto/varint.h"

#define MAX_PACKET_BYTES (16 * MIB)
#define MAX_TABLE_BYTES (256 * MIB)
#define READ_AHEAD (256 * KIB)

enum packet_field {

	FIELD_TRUSTED_UID = 3,
	FIELD_CHROME_EVENTS = 5,
	FIELD_TRACK_EVENT = 11,
	FIELD_INTERNED = 12,
	FIELD_FLAGS = 13,
	FIELD_CONFIG = 33,
	FIELD_FTRACE_STATS = 34,
	FIELD_STATS = 35,

	FIELD_DROPPED = 42,
	FIELD_CHROME_METADATA = 51,
	FIELD_PERF_SAMPLE = 66,
	FIELD_SERVICE = 69,
	FIELD_TRUSTED_PID = 79,
	FIELD_FIRST_ON_SEQUENCE = 87,
	FIELD_RANGE_OF_INTEREST = 90,
	FIELD_PROVENANCE = 124,
	FIELD_NATIVE_SIZE = 2011,
};

bool foreign__recognises(struct bytes start)
{
	struct wire_field packet, field;

	if (!unpack__field(&start, &packet) || packet.whole.data[0] != PACKET_TAG)
		return false;
	while (unpack__field(&packet.content, &field))
		continue;
	return !packet.content.size && (!start.size || start.data[0] == PACKET_TAG);
}

bool foreign__charge(struct foreign *foreign, size_t bytes)
{
	foreign->table_bytes += bytes;
	if (foreign->table_bytes > MAX_TABLE_BYTES && !foreign->trace->error)
		foreign->trace->error = log__fail(
			E2BIG,
			"%s needs over %llu MiB for its sequences and names, which is the limit",
			foreign->trace->path, MAX_TABLE_BYTES / MIB);
	return !foreign->trace->error;
}

static struct foreign_sequence *find_sequence(struct foreign *foreign, const Pf__Packet *packet)
{
	uint64_t key = (uint64_t)packet->machine_id << 32 | packet->sequence_id;
	struct foreign_sequence *sequence = idmap__get(&foreign->sequences, key);

	if (sequence || !foreign__charge(foreign, sizeof(*sequence) + TABLE_ENTRY_BYTES))
		return sequence;
	sequence = idmap__put_new(&foreign->sequences, key, sizeof(*sequence));
	if (sequence)
		*sequence = (struct foreign_sequence){ .number = (uint32_t)foreign->sequences.count,
						       .last_ts = INT64_MIN };
	else
		foreign->trace->error = log__out_of_memory();
	return sequence;
}

static void clear_state(struct foreign *foreign, struct foreign_sequence *sequence)
{
	const char *text;

	idmap__for_each (&sequence->interned, text)
		foreign->table_bytes -= strlen(text) + TABLE_ENTRY_BYTES;
	foreign->table_bytes -= sequence->sums.count * TABLE_ENTRY_BYTES;
	idmap__clear(&sequence->interned, free);
	idmap__clear(&sequence->sums, free);
	buffer__free(&sequence->default_extras[0]);
	buffer__free(&sequence->default_extras[1]);
	sequence->default_clock = 0;
	sequence->default_track = 0;
}

static void set_defaults(struct foreign_sequence *sequence, const Pf__PacketDefaults *defaults)
{
	const Pf__TrackEventDefaults *events = defaults->track_event;

	sequence->default_clock = defaults->timestamp_clock_id;
	sequence->default_track = events ? events->track : 0;
	sequence->default_extras[0].size = sequence->default_extras[1].size = 0;
	if (!events)
		return;
	buffer__append(&sequence->default_extras[0], events->extra_tracks,
		       MIN(events->n_extra_tracks, MAX_ARGS) * sizeof(uint64_t));
	buffer__append(&sequence->default_extras[1], events->extra_real_tracks,
		       MIN(events->n_extra_real_tracks, MAX_ARGS) * sizeof(uint64_t));
}

/* The rest are about the other file or its recorder, or are what weft writes anew. */
static bool passes_through(uint32_t id)
{
	static const uint32_t dropped[] = { FIELD_TRUSTED_UID,	     FIELD_CHROME_EVENTS,
					    FIELD_CHROME_METADATA,   FIELD_CONFIG,
					    FIELD_FTRACE_STATS,	     FIELD_STATS,
					    FIELD_DROPPED,	     FIELD_SERVICE,
					    FIELD_TRUSTED_PID,	     FIELD_FIRST_ON_SEQUENCE,
					    FIELD_RANGE_OF_INTEREST, FIELD_PROVENANCE,
					    FIELD_NATIVE_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		if (id == dropped[i])
			return false;
	return id == FIELD_INTERNED || id == FIELD_PERF_SAMPLE ||
	       !protobuf_c_message_descriptor_get_field(&pf__packet__descriptor, id);
}

static void add_packet(struct foreign *foreign, const struct foreign_sequence *sequence,
		       struct bytes native, int64_t stamp)
{
	app_trace__add(foreign->trace, (struct app_item){ .kind = ITEM_POINT,
							  .ts = sequence->last_ts,
							  .end = stamp,
							  .event = { .type = APP_PACKET,
								     .sequence = sequence->number,
								     .native = native } });
}

static void release_held(struct foreign *foreign, struct foreign_sequence *sequence)
{
	struct bytes held = bytes__of(&sequence->held);
	struct wire_field packet;

	while (held.size && unpack__field(&held, &packet))
		add_packet(foreign, sequence, packet.content, sequence->last_ts);
	buffer__free(&sequence->held);
}

static void pass_through(struct foreign *foreign, struct foreign_sequence *sequence,
			 const struct buffer *native, int64_t stamp)
{
	uint8_t *room;

	if (native->size > MAX_APP_NATIVE_BYTES) {
		app_trace__skip(foreign->trace, "packets over 64 KiB");
	} else if (sequence->last_ts != INT64_MIN) {
		add_packet(foreign, sequence, bytes__of(native), stamp);
	} else if (foreign__charge(foreign, native->size + TABLE_ENTRY_BYTES)) {
		room = schema__start_packet(&sequence->held, native->size);
		if (room)
			memcpy(room, native->data, native->size);
		else
			foreign->trace->error = log__out_of_memory();
	}
}

/* Splits off the track event, and gives the fields that pass through. */
static int split_packet(struct bytes body, bool clears, struct bytes *event, struct buffer *native)
{
	const uint8_t cleared[] = { FIELD_FLAGS << 3, SEQUENCE_STATE_CLEARED };
	int error = clears ? buffer__append(native, cleared, sizeof(cleared)) : 0;
	struct wire_field field;

	while (!error && unpack__field(&body, &field)) {
		if (field.id == FIELD_TRACK_EVENT)
			*event = field.content;
		else if (passes_through(field.id))
			error = buffer__append(native, field.whole.data, field.whole.size);
	}
	return error;
}

static void take_packet(struct foreign *foreign, const Pf__Packet *packet, struct bytes body)
{
	bool clears = (packet->sequence_flags & SEQUENCE_STATE_CLEARED) || packet->state_cleared;
	struct foreign_sequence *sequence = find_sequence(foreign, packet);
	CLEANUP(buffer__free) struct buffer native = { 0 };
	struct bytes event = { 0 };
	bool has_time;
	int64_t ts = 0;

	if (!sequence)
		return;
	if (clears)
		clear_state(foreign, sequence);
	if (packet->defaults)
		set_defaults(sequence, packet->defaults);
	if (packet->interned_data)
		foreign_events__intern(foreign, sequence, packet->interned_data);
	if (packet->clock_snapshot)
		foreign_clocks__snapshot(foreign, sequence, packet->clock_snapshot);
	if (packet->track_descriptor)
		foreign_events__describe(foreign, packet->track_descriptor);
	if (packet->ftrace_events || packet->process_tree || packet->task_state ||
	    packet->stack_sample)
		app_trace__skip(foreign->trace, "packets of kernel events and process lists");
	/* The time on a snapshot or a descriptor may be 0, and moves only a delta clock. */
	has_time = !packet->clock_snapshot &&
		   foreign_clocks__time(foreign, sequence, packet, &ts) &&
		   (ts || packet->track_event) && ts > -MAX_APP_TIME_NS && ts < MAX_APP_TIME_NS;
	if (split_packet(body, clears, &event, &native))
		foreign->trace->error = log__out_of_memory();
	if (has_time && (packet->track_event || (native.size && !packet->track_descriptor))) {
		sequence->last_ts = MAX(sequence->last_ts, ts);
		release_held(foreign, sequence);
	}
	if (native.size)
		pass_through(foreign, sequence, &native, has_time ? ts : sequence->last_ts);
	if (packet->track_event && !has_time)
		app_trace__skip(foreign->trace, "track events with no usable time");
	else if (packet->track_event)
		foreign_events__add(foreign, sequence, packet->track_event, event,
				    (struct app_item){ .kind = ITEM_POINT,
						       .ts = sequence->last_ts,
						       .end = ts });
}

/* Each of these returns what is wrong, or NULL. */
static const char *take_chunk(struct foreign *foreign, enum codec_kind kind,
			      ProtobufCBinaryData data)
{
	CLEANUP(codec__free) struct codec codec = { 0 };
	CLEANUP(buffer__free) struct buffer expanded = { 0 };
	struct wire_field field;
	struct bytes packets;

	if (codec__expand(&codec, kind, (struct bytes){ data.data, data.len }, MAX_PACKET_BYTES,
			  &expanded))
		return "its compressed packets are damaged, or expand past the limit of 16 MiB";
	for (packets = bytes__of(&expanded); packets.size && !foreign->trace->error;) {
		const Pf__Packet *packet =
			unpack__field(&packets, &field)
				? unpack__packet(&foreign->arena, field.content.data,
						 field.content.size)
				: NULL;

		if (!packet || packet->has_zstd_packets || packet->has_deflate_packets)
			return "a compressed packet is malformed";
		take_packet(foreign, packet, field.content);
	}
	return NULL;
}

static const char *take_outer_packet(struct foreign *foreign, struct bytes body)
{
	const Pf__Packet *packet = unpack__packet(&foreign->arena, body.data, body.size);

	if (!packet)
		return "the packet is malformed";
	if (packet->has_zstd_packets)
		return take_chunk(foreign, CODEC_ZSTD, packet->zstd_packets);
	if (packet->has_deflate_packets)
		return take_chunk(foreign, CODEC_DEFLATE, packet->deflate_packets);
	take_packet(foreign, packet, body);
	return NULL;
}

/* Takes the window's whole packets, and says how big the window must be for the next. */
static int take_window(struct foreign *foreign, struct stream *stream, size_t *needed)
{
	const uint8_t *at = stream->window.data, *end = at + stream->window.size;
	const char *fault = NULL;

	while (at < end && !fault && !foreign->trace->error) {
		uint64_t size = 0;
		const uint8_t *body = unpack__body(at, end, &size);

		if (!body && (*at != PACKET_TAG || end - at > MAX_VARINT_SIZE))
			fault = "no packet starts here";
		else if (body && size > MAX_PACKET_BYTES)
			fault = "the packet is over the limit of 16 MiB";
		*needed = size + READ_AHEAD;
		if (fault || !body || size > (size_t)(end - body))
			break;
		fault = take_outer_packet(foreign, (struct bytes){ body, size });
		at = fault ? at : body + size;
	}
	stream__skip(stream, (size_t)(at - stream->window.data));
	return fault ? log__fail(EBADMSG, "%s: byte %" PRIu64 ": %s", stream->name, stream->offset,
				 fault)
		     : foreign->trace->error;
}

int foreign__read(struct stream *stream, struct app_trace *trace)
{
	struct foreign foreign = { .trace = trace };
	struct foreign_sequence *sequence;
	size_t needed = READ_AHEAD;
	int error;

	trace->format = "a Perfetto trace";
	do {
		error = stream__fill(stream, needed);
		if (!error)
			error = take_window(&foreign, stream, &needed);
	} while (!error && !stream->has_ended);
	trace->is_torn = stream->is_torn || stream->window.size;
	idmap__for_each (&foreign.sequences, sequence) {
		sequence->last_ts = trace->first_ts;
		if (!error && trace->item_count)
			release_held(&foreign, sequence);
		clear_state(&foreign, sequence);
		buffer__free(&sequence->held);
	}
	idmap__clear(&foreign.sequences, free);
	idmap__clear(&foreign.tracks, free);
	arena__free(&foreign.arena);
	return error ? error : trace->error;
}
