/*
 * The packets of another program's Perfetto file, and what its sequences define.
 *
 * Perfetto reads a whole file before it interprets any event, so a track, a clock or a name may
 * follow its first use. Hence two passes. The first learns the tracks and clocks and spools the
 * packets. The second takes one generation of one sequence at a time, its definitions first.
 */
#include "formats/perfetto/import/foreign.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "formats/perfetto/import/clocks.h"
#include "formats/perfetto/import/events.h"
#include "formats/perfetto/import/fields.h"
#include "formats/perfetto/import/file.h"
#include "formats/perfetto/import/passthrough.h"
#include "formats/perfetto/import/tracks.h"
#include "formats/perfetto/varint.h"

#define SEQUENCE_NEEDS_STATE 2
/* The generation that is never cleared, and on which Perfetto therefore skips what needs state. */
#define INVALID_GENERATION 1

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

static struct foreign_sequence *find_sequence(struct foreign *foreign, const Pf__Packet *packet)
{
	uint64_t key = (uint64_t)packet->machine_id << 32 | packet->sequence_id;
	struct foreign_sequence *sequence = idmap__get(&foreign->sequences, key);

	if (sequence)
		return sequence;
	sequence = foreign_tables__add(foreign, &foreign->sequences, key, sizeof(*sequence));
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
	/* A recorder also sets previous_dropped on a sequence's first packet, which is no loss. */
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
		reject(foreign, BYTES_TAG(FIELD_INTERNED), 0,
		       "names on sequences that lost their state");
	if (packet->clock_snapshot) {
		foreign_clocks__note(foreign, sequence, packet->clock_snapshot);
	} else if ((packet->sequence_flags & SEQUENCE_NEEDS_STATE) && !sequence->is_valid) {
		reject(foreign, VARINT_TAG(FIELD_FLAGS), SEQUENCE_NEEDS_STATE,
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

static void clear_sequence(struct foreign *foreign, struct foreign_sequence *sequence)
{
	const char *text;

	idmap__for_each (&sequence->interned, text)
		foreign->table_bytes -= strlen(text) + 1 + TABLE_ENTRY_BYTES;
	foreign->table_bytes -= sequence->sums.count * (sizeof(double) + TABLE_ENTRY_BYTES);
	idmap__clear(&sequence->interned, free);
	idmap__clear(&sequence->sums, free);
	vector__free(&sequence->default_extra_tracks);
	vector__free(&sequence->default_extra_real_tracks);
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
	sequence->default_extra_tracks.count = 0;
	sequence->default_extra_real_tracks.count = 0;
	if (!events)
		return;
	for (size_t i = 0; i < MIN(events->n_extra_tracks, MAX_ARGS); i++)
		vector__append(&sequence->default_extra_tracks, events->extra_tracks[i]);
	for (size_t i = 0; i < MIN(events->n_extra_real_tracks, MAX_ARGS); i++)
		vector__append(&sequence->default_extra_real_tracks, events->extra_real_tracks[i]);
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
			passthrough__add_interned(foreign, sequence, field.content);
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
	passthrough__split(foreign, body, &event, &native);
	if (native.size && has_time && !packet->track_descriptor)
		sequence->last_ts = MAX(sequence->last_ts, ts);
	if (native.size)
		passthrough__add(foreign, sequence, bytes__of(&native),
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
				clear_sequence(foreign, sequence);
			sequence = record->sequence;
			clear_sequence(foreign, sequence);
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

bool foreign__recognises(struct bytes start)
{
	return foreign_file__recognises(start);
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
		clear_sequence(&foreign, sequence);
	idmap__clear(&foreign.sequences, free);
	idmap__clear(&foreign.tracks, free);
	idmap__clear(&foreign.described_tasks, NULL);
	foreign_clocks__free(&foreign);
	sorter__free(&foreign.spool);
	arena__free(&foreign.arena);
	return error;
}
