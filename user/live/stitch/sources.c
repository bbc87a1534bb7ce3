#include "live/stitch/sources.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/vector.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/slices.h"
#include "live/stitch/source_details.h"
#include "live/stitch/source_lanes.h"
#include "live/syscalls/table.h"

_Static_assert((int)EDGE_END == (int)SOURCE_END && (int)EDGE_COUNTER == (int)SOURCE_COUNTER &&
		       (int)EDGE_KINDS == (int)SOURCE_TYPES,
	       "the kernel's edges and the model's types are one list");

/* A descriptor's kind, with its names interned. */
struct named_kind {
	const struct source_kind *described;
	const struct name *track, *name, *keys[SOURCE_VALUES];
	struct detail_keys detail_keys;
};

/* An open slice is kept as the decoded record of its begin. */
struct decoded_record {
	struct decoded_record *outer;
	const struct named_kind *kind;
	uint32_t tid;
	uint16_t cpu;
	struct source_event source;
	int64_t values[SOURCE_VALUES];
	uint64_t key;
	const struct source_details *details; /* only while its record is in hand */
};

static const struct named_kind *find_kind(struct stitcher *stitcher, uint16_t code)
{
	struct named_kind *kind = idmap__get(&stitcher->source_kinds, code);
	uint32_t id = code >> SOURCE_KIND_BITS, number = code - SOURCE_CODE(id, 0);
	struct names *names = stitcher->config.names;
	const struct source_kind *described;

	if (kind || id >= stitcher->config.source_count || number >= MAX_SOURCE_KINDS)
		return kind;
	described = &stitcher->config.sources[id]->kinds[number];
	if (!described->track)
		return NULL;
	kind = idmap__put_new(&stitcher->source_kinds, code, sizeof(*kind));
	if (!kind) {
		stitcher->error = log__out_of_memory();
		return NULL;
	}
	kind->described = described;
	kind->detail_keys = detail_keys__intern(names);
	kind->track = names__intern(names, described->track);
	kind->name = described->name ? names__intern(names, described->name) : NULL;
	for (int i = 0; i < SOURCE_VALUES && described->fields[i].key; i++)
		kind->keys[i] = names__intern(names, described->fields[i].key);
	return kind;
}

static struct event event_of(const struct decoded_record *decoded)
{
	return (struct event){ .kind = EVENT_SOURCE,
			       .tid = decoded->tid,
			       .cpu = decoded->cpu,
			       .source = &decoded->source };
}

static uint64_t track_of(const struct decoded_record *decoded)
{
	struct event event = event_of(decoded);

	return event__track_key(&event);
}

/* Tells the track from others, whatever the lane. */
static uint64_t lanes_of(struct decoded_record decoded)
{
	decoded.source.lane = 0;
	return track_of(&decoded);
}

static bool has_field(const struct decoded_record *decoded, int index, bool is_unfinished)
{
	const struct source_kind *kind = decoded->kind->described;
	const struct source_field *field = &kind->fields[index];
	bool is_end = decoded->source.type == SOURCE_END;

	if (decoded->values[index] == SOURCE_UNKNOWN ||
	    (field->is_errno && !decoded->values[index]))
		return false;
	return field->only_at_end ? is_end && !is_unfinished : !is_end || !kind->overlaps;
}

static struct arg field_arg(const struct decoded_record *decoded, int index)
{
	struct arg arg = { .key = decoded->kind->keys[index], .number = decoded->values[index] };
	const char *error = NULL;

	if (decoded->kind->described->fields[index].is_errno)
		error = syscalls__errno_name(-arg.number);
	return error ? (struct arg){ .key = arg.key, .type = ARG_TEXT, .text = error } : arg;
}

/* `reason` is NULL unless it is an end that no record has told of. */
static void emit_decoded(struct stitcher *stitcher, struct decoded_record decoded,
			 const struct arg *reason)
{
	struct source_event *source = &decoded.source;
	struct event event = event_of(&decoded);
	struct arg args[SOURCE_VALUES + MAX_DETAIL_ARGS + 1];

	for (int i = 0; i < SOURCE_VALUES && decoded.kind->keys[i]; i++)
		if (has_field(&decoded, i, reason))
			args[source->arg_count++] = field_arg(&decoded, i);
	for (int i = 0; decoded.details && i < decoded.details->count; i++)
		args[source->arg_count++] = decoded.details->args[i];
	if (reason)
		args[source->arg_count++] = *reason;
	source->args = args;
	emit(stitcher, &event);
}

static struct decoded_record *pop(struct stitcher *stitcher, uint64_t track)
{
	struct decoded_record *top = idmap__remove(&stitcher->source_slices, track);

	if (top && top->outer && idmap__put(&stitcher->source_slices, track, top->outer))
		stitcher->error = log__out_of_memory();
	if (top && top->source.lane)
		source_lanes__release(&stitcher->source_lanes, lanes_of(*top), top->key);
	return top;
}

static void abandon_top(struct stitcher *stitcher, uint64_t track, enum unfinished why)
{
	AUTO_FREE struct decoded_record *top = pop(stitcher, track);
	struct arg reason = slices__reason(why);

	top->source.type = SOURCE_END;
	top->source.name = NULL;
	emit_decoded(stitcher, *top, &reason);
}

/* Ends what is inside the open slice of this kind. Returns whether there is one. */
static bool uncover(struct stitcher *stitcher, uint64_t track, const struct named_kind *kind)
{
	const struct decoded_record *open = idmap__get(&stitcher->source_slices, track);
	int inside = 0;

	for (; open && open->kind != kind; open = open->outer)
		inside++;
	for (; open && inside; inside--)
		abandon_top(stitcher, track, UNFINISHED_UNENDED);
	return open;
}

static void begin(struct stitcher *stitcher, const struct decoded_record *decoded)
{
	uint64_t track = track_of(decoded);
	struct decoded_record *open = malloc(sizeof(*open));

	if (uncover(stitcher, track, decoded->kind))
		abandon_top(stitcher, track, UNFINISHED_UNENDED);
	if (open) {
		*open = *decoded;
		open->details = NULL;
		open->outer = idmap__get(&stitcher->source_slices, track);
	}
	if (!open || idmap__put(&stitcher->source_slices, track, open)) {
		free(open);
		stitcher->error = log__out_of_memory();
		return;
	}
	emit_decoded(stitcher, *decoded, NULL);
}

static void end(struct stitcher *stitcher, const struct decoded_record *decoded)
{
	if (!uncover(stitcher, track_of(decoded), decoded->kind))
		return;
	free(pop(stitcher, track_of(decoded)));
	emit_decoded(stitcher, *decoded, NULL);
}

static const struct name *text_of(struct stitcher *stitcher, const struct record_source *record)
{
	char text[CLEAN_SIZE(SOURCE_TEXT_SIZE)];

	text__clean(text, record->text, SOURCE_TEXT_SIZE);
	return names__intern(stitcher->config.names, text);
}

/* Returns false for an end with no begin, and for a begin that finds no lane. */
static bool find_lane(struct stitcher *stitcher, struct decoded_record *decoded)
{
	uint64_t lanes = lanes_of(*decoded);
	int lane;

	decoded->source.lane = source_lanes__find(&stitcher->source_lanes, lanes, decoded->key);
	if (decoded->source.type != SOURCE_BEGIN)
		return decoded->source.lane;
	if (decoded->source.lane)
		abandon_top(stitcher, track_of(decoded), UNFINISHED_UNENDED);
	lane = source_lanes__take(&stitcher->source_lanes, lanes, decoded->key);
	if (lane < 0)
		stitcher->error = log__out_of_memory();
	else if (!lane)
		stitcher->unplaced_loss[LOSS_SOURCES]++;
	decoded->source.lane = (uint16_t)lane;
	return lane > 0;
}

/* Returns false for a thread that is not traced, and for a CPU that there is not. */
static bool find_owner(struct stitcher *stitcher, const struct record_source *record,
		       struct decoded_record *decoded)
{
	struct thread *thread;

	switch (decoded->kind->described->owner) {
	case OWNER_THREAD:
		thread = traced_thread(stitcher, record->head.tid);
		if (thread) {
			thread->has_source_tracks = true;
			decoded->tid = thread->tid;
		}
		return thread;
	case OWNER_CPU:
		decoded->cpu = (uint16_t)record->head.tid;
		return record->head.tid < stitcher->config.cpu_count;
	case OWNER_DEVICE:
	case OWNER_CGROUP:
	case OWNER_KINDS:
		break;
	}
	decoded->source.owner_name = text_of(stitcher, record);
	return true;
}

void sources__record(struct stitcher *stitcher, const struct record *head, size_t size)
{
	struct decoded_record decoded = { .kind = find_kind(stitcher, head->small) };
	struct source_event *source = &decoded.source;
	struct record_source_detail whole = { 0 };
	const struct record_source *record = &whole.source;
	struct source_details details;

	memcpy(&whole, head, MIN(size, sizeof(whole)));
	if (!decoded.kind || head->flags >= EDGE_KINDS || !find_owner(stitcher, record, &decoded))
		return;
	memcpy(decoded.values, record->values, sizeof(decoded.values));
	source_details__read(&details, &decoded.kind->detail_keys, &whole);
	decoded.details = &details;
	decoded.key = whole.key;
	source->type = head->flags;
	source->owner = decoded.kind->described->owner;
	source->track = decoded.kind->track;
	if (source->type == SOURCE_COUNTER)
		source->value = (double)record->values[0];
	else if (source->type != SOURCE_END)
		source->name = decoded.kind->name ? decoded.kind->name : text_of(stitcher, record);
	if (decoded.kind->described->overlaps && !find_lane(stitcher, &decoded))
		return;
	if (source->type == SOURCE_BEGIN)
		begin(stitcher, &decoded);
	else if (source->type == SOURCE_END)
		end(stitcher, &decoded);
	else
		emit_decoded(stitcher, decoded, NULL);
}

typedef bool track_test(const struct decoded_record *open, uint32_t id);

/* The tracks are listed first, since the table changes as slices end. */
static void abandon_tracks(struct stitcher *stitcher, track_test *is_affected, uint32_t id,
			   enum unfinished why)
{
	AUTO_VECTOR struct u64_vector tracks = { 0 };
	const struct decoded_record *open;

	idmap__for_each (&stitcher->source_slices, open)
		if (is_affected(open, id) && vector__append(&tracks, track_of(open)))
			stitcher->error = log__out_of_memory();
	vector__for_each (&tracks, track)
		while (idmap__get(&stitcher->source_slices, *track))
			abandon_top(stitcher, *track, why);
}

/* Any slice may have ended on this CPU, except one on another CPU's track. */
static bool may_end_on(const struct decoded_record *open, uint32_t cpu)
{
	return open->source.owner != OWNER_CPU || open->cpu == cpu;
}

void sources__lose_track(struct stitcher *stitcher, uint32_t cpu)
{
	abandon_tracks(stitcher, may_end_on, cpu, UNFINISHED_LOST);
}

static bool is_of_thread(const struct decoded_record *open, uint32_t tid)
{
	return open->source.owner == OWNER_THREAD && open->tid == tid;
}

void sources__end_thread(struct stitcher *stitcher, const struct thread *thread)
{
	if (thread->has_source_tracks)
		abandon_tracks(stitcher, is_of_thread, thread->tid, UNFINISHED_EXIT);
}

static void free_slices(void *top)
{
	for (struct decoded_record *open = top, *outer; open; open = outer) {
		outer = open->outer;
		free(open);
	}
}

void sources__clear(struct stitcher *stitcher)
{
	idmap__clear(&stitcher->source_slices, free_slices);
	idmap__clear(&stitcher->source_kinds, free);
	source_lanes__clear(&stitcher->source_lanes);
}
