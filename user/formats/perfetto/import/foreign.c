/*
 * The packets of another program's Perfetto file, and the state of its sequences.
 *
 * Perfetto reads a whole file before it interprets any event, so a track, a clock or a name may
 * follow its first use. Hence two passes. The first learns the tracks and clocks and spools the
 * packets. The second takes one generation of one sequence at a time, its definitions first.
 */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "formats/perfetto/import/state.h"

#define MAX_TABLE_BYTES (256 * MIB)
/* The generation that is never cleared, and on which Perfetto therefore skips what needs state. */
#define INVALID_GENERATION 1

enum packet_field {
	FIELD_TRUSTED_UID = 3,
	FIELD_CHROME_EVENTS = 5,
	FIELD_TRACK_EVENT = 11,
	FIELD_INTERNED = 12,
	FIELD_FLAGS = 13,
	FIELD_CONFIG = 33,
	FIELD_FTRACE_STATS = 34,
	FIELD_CHROME_METADATA = 51,
	FIELD_STREAMING_PROFILE = 54,
	FIELD_PERF_SAMPLE = 66,
	FIELD_SERVICE = 69,
	FIELD_TRUSTED_PID = 79,
	FIELD_FIRST_ON_SEQUENCE = 87,
	FIELD_RANGE_OF_INTEREST = 90,
	FIELD_REMOTE_CLOCK_SYNC = 107,
	FIELD_PROVENANCE = 124,
	FIELD_NATIVE_SIZE = 2011,
};

enum stage {
	STAGE_DEFINE,
	STAGE_USE,
};

struct spooled {
	struct foreign_sequence *sequence;
	uint64_t serial;
	uint32_t generation, size;
	uint8_t stage;
	bool is_valid;
	uint8_t body[];
};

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

void *foreign__add_entry(struct foreign *foreign, struct idmap *table, uint64_t key, size_t size)
{
	void *entry;

	if (!foreign__charge(foreign, size + TABLE_ENTRY_BYTES))
		return NULL;
	entry = idmap__put_new(table, key, size);
	if (!entry)
		foreign->trace->error = log__out_of_memory();
	return entry;
}

static struct foreign_sequence *find_sequence(struct foreign *foreign, const Pf__Packet *packet)
{
	uint64_t key = (uint64_t)packet->machine_id << 32 | packet->sequence_id;
	struct foreign_sequence *sequence = idmap__get(&foreign->sequences, key);

	if (sequence)
		return sequence;
	sequence = foreign__add_entry(foreign, &foreign->sequences, key, sizeof(*sequence));
	if (sequence) {
		sequence->number = (uint32_t)foreign->sequences.count;
		sequence->generation = ++foreign->last_generation;
	}
	return sequence;
}

/* A copy with no content makes Perfetto count it as skipped, as it does in the original. */
static void reject(struct foreign *foreign, uint8_t tag, uint8_t value, const char *what)
{
	const uint8_t field[] = { tag, value };

	app_trace__skip(foreign->trace, what);
	app_trace__add(foreign->trace,
		       (struct app_item){ .kind = ITEM_SETUP,
					  .serial = foreign->serial,
					  .event = { .type = APP_PACKET,
						     .sequence = INVALID_GENERATION,
						     .native = { field, sizeof(field) } } });
}

static void spool(struct foreign *foreign, struct foreign_sequence *sequence, enum stage stage,
		  struct bytes body)
{
	struct sort_key key = { sequence->number, 2LL * sequence->generation + stage,
				(int64_t)foreign->serial };
	struct spooled *record;

	if (!foreign->trace->error)
		foreign->trace->error = sorter__add(&foreign->spool, key,
						    sizeof(*record) + body.size, (void **)&record);
	if (foreign->trace->error)
		return;
	*record = (struct spooled){ .sequence = sequence,
				    .serial = foreign->serial,
				    .generation = sequence->generation,
				    .size = (uint32_t)body.size,
				    .stage = stage,
				    .is_valid = sequence->is_valid };
	memcpy(record->body, body.data, body.size);
}

static const Pf__ThreadDescriptor *thread_of(const Pf__Packet *packet)
{
	return packet->track_descriptor ? packet->track_descriptor->thread
					: packet->thread_descriptor;
}

static void follow_validity(struct foreign *foreign, struct foreign_sequence *sequence,
			    const Pf__Packet *packet)
{
	/* A recorder says the same of a sequence's first packet. */
	if (packet->previous_dropped && sequence->has_packets)
		app_trace__skip(foreign->trace, "runs of packets that its recorder lost");
	if ((packet->sequence_flags & SEQUENCE_STATE_CLEARED) || packet->state_cleared) {
		sequence->generation = ++foreign->last_generation;
		sequence->is_valid = true;
	} else if (packet->previous_dropped) {
		sequence->is_valid = false;
	}
	sequence->has_packets = true;
}

static void survey_packet(struct foreign *foreign, const Pf__Packet *packet, struct bytes body)
{
	struct foreign_sequence *sequence = find_sequence(foreign, packet);
	const Pf__TrackEvent *event = packet->track_event;

	if (!sequence)
		return;
	foreign->serial++;
	foreign->machine = packet->machine_id;
	follow_validity(foreign, sequence, packet);
	if (packet->interned_data && !sequence->is_valid)
		reject(foreign, FIELD_INTERNED << 3 | 2, 0,
		       "names on sequences that lost their state");
	if (packet->clock_snapshot) {
		foreign_clocks__note(foreign, sequence, packet->clock_snapshot);
	} else if ((packet->sequence_flags & SEQUENCE_NEEDS_STATE) && !sequence->is_valid) {
		reject(foreign, FIELD_FLAGS << 3, SEQUENCE_NEEDS_STATE,
		       "packets on sequences that lost their state");
		return;
	}
	foreign_tracks__describe(foreign, packet);
	foreign->has_complete_events |= event && event->legacy && event->legacy->phase == 'X';
	if (sequence->is_valid && (packet->interned_data || thread_of(packet)))
		spool(foreign, sequence, STAGE_DEFINE, body);
	if (packet->ftrace_events || packet->process_tree || packet->task_state ||
	    packet->stack_sample)
		app_trace__skip(foreign->trace, "packets of kernel events and process lists");
	if (!packet->ftrace_events)
		spool(foreign, sequence, STAGE_USE, body);
}

static void clear_state(struct foreign *foreign, struct foreign_sequence *sequence)
{
	const char *text;

	idmap__for_each (&sequence->interned, text)
		foreign->table_bytes -= strlen(text) + 1 + TABLE_ENTRY_BYTES;
	foreign->table_bytes -= sequence->sums.count * (sizeof(double) + TABLE_ENTRY_BYTES);
	idmap__clear(&sequence->interned, free);
	idmap__clear(&sequence->sums, free);
	buffer__free(&sequence->default_extras[0]);
	buffer__free(&sequence->default_extras[1]);
	sequence->default_clock = 0;
	sequence->default_track = 0;
	sequence->last_ts = INT64_MIN;
	sequence->is_started = sequence->has_references = false;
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

static void add_packet(struct foreign *foreign, const struct foreign_sequence *sequence,
		       struct bytes native, struct app_item item)
{
	item.event = (struct app_event){ .type = APP_PACKET,
					 .sequence = sequence->generation,
					 .native = native };
	app_trace__add(foreign->trace, item);
}

/* With no time yet, a packet goes to the start of the trace, and so precedes whatever needs it. */
static void pass_through(struct foreign *foreign, struct foreign_sequence *sequence,
			 struct bytes native, int64_t stamp)
{
	static const uint8_t cleared[] = { FIELD_FLAGS << 3, SEQUENCE_STATE_CLEARED };
	bool has_time = sequence->last_ts != INT64_MIN;

	if (native.size > MAX_APP_NATIVE_BYTES) {
		app_trace__skip(foreign->trace, "packets over 64 KiB");
		return;
	}
	/* With no serial number, it sorts before all other packets. */
	if (!sequence->is_started)
		add_packet(foreign, sequence, (struct bytes){ cleared, sizeof(cleared) },
			   (struct app_item){ .kind = ITEM_SETUP });
	sequence->is_started = true;
	add_packet(foreign, sequence, native,
		   (struct app_item){ .kind = has_time ? ITEM_POINT : ITEM_SETUP,
				      .ts = has_time ? sequence->last_ts : 0,
				      .end = has_time ? stamp : 0,
				      .serial = foreign->serial });
}

/* In pieces, since a table of names can be bigger than a packet may be. */
static void pass_interned(struct foreign *foreign, struct foreign_sequence *sequence,
			  struct bytes entries)
{
	while (entries.size) {
		struct bytes piece = { entries.data, 0 }, rest = entries;
		CLEANUP(buffer__free) struct buffer native = { 0 };
		struct wire_field entry;
		uint8_t *room;

		while (unpack__field(&rest, &entry) &&
		       (!piece.size || piece.size + entry.whole.size < MAX_APP_NATIVE_BYTES / 2)) {
			piece.size += entry.whole.size;
			entries = rest;
		}
		if (!piece.size)
			return;
		room = schema__start_packet(&native, piece.size);
		if (!room) {
			foreign->trace->error = log__out_of_memory();
			return;
		}
		memcpy(room, piece.data, piece.size);
		native.data[0] = FIELD_INTERNED << 3 | 2;
		pass_through(foreign, sequence, bytes__of(&native), 0);
	}
}

static void define(struct foreign *foreign, struct foreign_sequence *sequence,
		   const Pf__Packet *packet, struct bytes body)
{
	const Pf__ThreadDescriptor *thread = thread_of(packet);
	struct wire_field field;

	if (thread) {
		sequence->has_thread = true;
		sequence->pid = thread->pid;
		sequence->tid = thread->tid;
	}
	if (packet->interned_data)
		foreign_events__intern(foreign, sequence, packet->interned_data);
	while (unpack__field(&body, &field))
		if (field.id == FIELD_INTERNED)
			pass_interned(foreign, sequence, field.content);
}

/* The rest are about the other file or its recorder, or are what weft writes anew. */
static bool passes_through(uint32_t id)
{
	static const uint32_t dropped[] = { FIELD_TRUSTED_UID,	     FIELD_CHROME_EVENTS,
					    FIELD_CHROME_METADATA,   FIELD_CONFIG,
					    FIELD_FTRACE_STATS,	     FIELD_SERVICE,
					    FIELD_TRUSTED_PID,	     FIELD_FIRST_ON_SEQUENCE,
					    FIELD_RANGE_OF_INTEREST, FIELD_REMOTE_CLOCK_SYNC,
					    FIELD_PROVENANCE,	     FIELD_NATIVE_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		if (id == dropped[i])
			return false;
	return id == FIELD_PERF_SAMPLE ||
	       !protobuf_c_message_descriptor_get_field(&pf__packet__descriptor, id);
}

/* Splits off the track event, and gives the fields that pass through. */
static void split_packet(struct foreign *foreign, struct bytes body, struct bytes *event,
			 struct buffer *native)
{
	struct wire_field field;

	while (!foreign->trace->error && unpack__field(&body, &field)) {
		if (field.id == FIELD_TRACK_EVENT)
			*event = field.content;
		/* Its thread and times come from state that does not pass through. */
		else if (field.id == FIELD_STREAMING_PROFILE)
			app_trace__skip(foreign->trace, "packets of Chrome's stack samples");
		else if (passes_through(field.id) &&
			 buffer__append(native, field.whole.data, field.whole.size))
			foreign->trace->error = log__out_of_memory();
	}
}

static void set_references(struct foreign_sequence *sequence, const Pf__Packet *packet)
{
	const Pf__ThreadDescriptor *thread = thread_of(packet);

	sequence->has_references = sequence->is_valid && (thread || sequence->has_references);
	if (!thread)
		return;
	sequence->time_us = thread->reference_us;
	sequence->thread_time_us = thread->reference_thread_us;
	sequence->instructions = thread->reference_instructions;
}

static void use(struct foreign *foreign, struct foreign_sequence *sequence,
		const Pf__Packet *packet, struct bytes body)
{
	CLEANUP(buffer__free) struct buffer native = { 0 };
	struct bytes event = { 0 };
	bool has_time;
	int64_t ts = 0;

	if (packet->defaults)
		set_defaults(sequence, packet->defaults);
	if (packet->clock_snapshot)
		foreign_clocks__restart(foreign, sequence, packet->clock_snapshot);
	set_references(sequence, packet);
	/* The time on a descriptor may be 0, and moves only a delta clock. */
	has_time = !packet->clock_snapshot &&
		   foreign_clocks__time(foreign, sequence, packet, &ts) &&
		   (ts || packet->track_event) && ts > -MAX_APP_TIME_NS && ts < MAX_APP_TIME_NS;
	split_packet(foreign, body, &event, &native);
	if (native.size && has_time && !packet->track_descriptor)
		sequence->last_ts = MAX(sequence->last_ts, ts);
	if (native.size)
		pass_through(foreign, sequence, bytes__of(&native),
			     has_time ? ts : sequence->last_ts);
	if (packet->track_event && !has_time)
		app_trace__skip(foreign->trace, "track events with no usable time");
	else if (packet->track_event)
		foreign_events__add(foreign, sequence, packet->track_event, event, ts);
}

static int replay(struct foreign *foreign)
{
	struct foreign_sequence *sequence = NULL;
	int found = sorter__rewind(&foreign->spool);
	const struct spooled *record;

	while (found >= 0 && !foreign->trace->error &&
	       (found = sorter__next(&foreign->spool, (const void **)&record)) > 0) {
		struct bytes body = { record->body, record->size };
		const Pf__Packet *packet = unpack__packet(&foreign->arena, body.data, body.size);

		if (!packet)
			return log__out_of_memory();
		if (!sequence || sequence->generation != record->generation) {
			if (sequence)
				clear_state(foreign, sequence);
			sequence = record->sequence;
			clear_state(foreign, sequence);
			sequence->generation = record->generation;
		}
		sequence->is_valid = record->is_valid;
		foreign->serial = record->serial;
		foreign->machine = packet->machine_id;
		if (record->stage == STAGE_DEFINE)
			define(foreign, sequence, packet, body);
		else
			use(foreign, sequence, packet, body);
	}
	return found < 0 ? found : foreign->trace->error;
}

int foreign__read(struct stream *stream, struct app_trace *trace)
{
	struct foreign foreign = { .trace = trace, .last_generation = INVALID_GENERATION };
	struct foreign_sequence *sequence;
	int error;

	trace->format = "a Perfetto trace";
	error = foreign_file__read(&foreign, stream, survey_packet);
	if (!error) {
		foreign_clocks__link(&foreign);
		foreign_tracks__link(&foreign);
		error = replay(&foreign);
	}
	idmap__for_each (&foreign.sequences, sequence)
		clear_state(&foreign, sequence);
	idmap__clear(&foreign.sequences, free);
	idmap__clear(&foreign.tracks, free);
	idmap__clear(&foreign.described_tasks, NULL);
	foreign_clocks__free(&foreign);
	sorter__free(&foreign.spool);
	arena__free(&foreign.arena);
	return error;
}
