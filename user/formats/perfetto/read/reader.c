#include "formats/perfetto/read/reader.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "formats/perfetto/read/mender.h"
#include "model/moment.h"

/* A host has two or three chunks waiting, unless a minimum duration holds the watermark back. */
#define BASE_BUDGET_BYTES (12 * MIB)
#define HOST_BUDGET_BYTES (4 * MIB)
/* Many readers fill theirs all the time, and each also holds a page of every spilled chunk. */
#define SHARED_BUDGET_BYTES (READING_BUDGET_BYTES / 2)

struct trace_reader {
	struct file_reader *file;
	struct chunk_queue chunks;
	struct decode_pool own_pool;
	struct spill own_spill;
	struct backlog backlog;
	bool rests; /* between chunks it keeps no buffer */
	uint64_t watermark;
	bool file_ended;
	struct event end; /* is kept until last; zeroed while there is none */
	struct event trailing;
	uint64_t trailing_ts;
	uint64_t declared_end_ts;
	struct state *state;
	struct mender mender;
	uint64_t given_ts, newest_ts, bad_chunks;
	uint64_t gap_after_ts;	     /* UINT64_MAX while no damaged chunk is ahead */
	const struct event *in_hand; /* which goes out after the mender's patches */
	bool in_hand_is_mended;
	size_t patches_given;
};

int trace_reader__open(int fd, const char *name, struct names *names, struct trace_reader **opened)
{
	struct trace_reader *reader = calloc(1, sizeof(*reader));
	const struct trace_header *headers;
	int error;

	if (!reader)
		return log__out_of_memory();
	error = file_reader__open(fd, name, &reader->file);
	if (error) {
		free(reader);
		return error;
	}
	chunk_queue__init(&reader->chunks, reader->file, name, names, &reader->own_pool);
	headers = trace_reader__header(reader);
	reader->state = state__create(headers->host_count);
	if (!reader->state) {
		trace_reader__close(reader);
		return log__out_of_memory();
	}
	reader->mender = mender__init(reader->state);
	reader->backlog = backlog__init(
		&reader->own_spill, MIN(BASE_BUDGET_BYTES + headers->host_count * HOST_BUDGET_BYTES,
					READING_BUDGET_BYTES));
	reader->gap_after_ts = UINT64_MAX;
	reader->newest_ts = reader->given_ts = trace_header__start(headers);
	*opened = reader;
	return 0;
}

void trace_reader__share_memory(struct trace_reader *reader, struct spill *spill, size_t readers)
{
	reader->backlog = backlog__init(
		spill, MIN(reader->backlog.budget_bytes, SHARED_BUDGET_BYTES / readers));
}

void trace_reader__share_threads(struct trace_reader *reader, struct decode_pool *pool)
{
	reader->chunks.pool = pool;
}

int trace_reader__let_go(struct trace_reader *reader, const char *path, int fd)
{
	reader->rests = true;
	reader->chunks.pool = NULL;
	return file_reader__let_go(reader->file, path, fd);
}

void trace_reader__settle(struct trace_reader *reader)
{
	chunk_queue__settle(&reader->chunks);
}

void trace_reader__close(struct trace_reader *reader)
{
	if (!reader)
		return;
	backlog__free(&reader->backlog);
	spill__free(&reader->own_spill);
	chunk_queue__free(&reader->chunks);
	decode_pool__free(&reader->own_pool);
	mender__free(&reader->mender);
	state__destroy(reader->state);
	file_reader__close(reader->file);
	free(reader);
}

const struct trace_header *trace_reader__header(const struct trace_reader *reader)
{
	return file_reader__headers(reader->file);
}

struct state *trace_reader__state(const struct trace_reader *reader)
{
	return reader->state;
}

uint64_t trace_reader__declared_end(const struct trace_reader *reader)
{
	return reader->declared_end_ts;
}

struct file_damage trace_reader__damage(const struct trace_reader *reader)
{
	return reader->chunks.damage;
}

uint64_t trace_reader__uncut_ts(const struct trace_reader *reader, const struct event *event)
{
	return event == &reader->trailing ? reader->trailing_ts : event->ts;
}

static int read_chunk(struct trace_reader *reader)
{
	CLEANUP(decoded_chunk__free) struct decoded_chunk chunk = { 0 };
	int found = chunk_queue__next(&reader->chunks, &chunk);

	if (found <= 0) {
		reader->file_ended = true;
		reader->watermark = UINT64_MAX;
		return found;
	}
	if (!chunk.batch.events.count)
		return 0;
	if (reader->bad_chunks < trace_reader__damage(reader).bad_chunks)
		reader->gap_after_ts = MIN(reader->gap_after_ts, reader->newest_ts);
	reader->bad_chunks = trace_reader__damage(reader).bad_chunks;
	reader->newest_ts = MAX(reader->newest_ts, chunk.newest_ts);
	reader->watermark = chunk.watermark;
	return backlog__add(&reader->backlog, &chunk.batch);
}

static int read_until_due(struct trace_reader *reader)
{
	int error = 0;

	while (!error && !reader->file_ended &&
	       !backlog__has_until(&reader->backlog, reader->watermark))
		error = read_chunk(reader);
	if (reader->rests) {
		file_reader__rest(reader->file);
		chunk_decoder__free(&reader->chunks.own_decoder);
	}
	return error;
}

/* A piece holds what happened in its time, even if that was written after its end. */
static const struct event *fit_before_end(struct trace_reader *reader, const struct event *event)
{
	if (event__moment(event) > reader->end.ts) {
		reader->end.ts = event->ts;
		return event;
	}
	reader->trailing = *event;
	reader->trailing.ts = reader->end.ts;
	reader->trailing_ts = event->ts;
	return &reader->trailing;
}

static int take_end(struct trace_reader *reader, const struct event **event)
{
	bool has_end = reader->end.kind == EVENT_END;

	*event = fit_before_end(reader, &reader->end);
	reader->end = (struct event){ 0 };
	return has_end;
}

static ALWAYS_INLINE int take_oldest(struct trace_reader *reader, const struct event **event)
{
	for (;;) {
		int error = backlog__has_until(&reader->backlog, reader->watermark)
				    ? 0
				    : read_until_due(reader);

		if (error < 0)
			return error;
		if (!backlog__has_until(&reader->backlog, UINT64_MAX))
			return take_end(reader, event);
		error = backlog__take(&reader->backlog, event);
		if (error < 0)
			return error;
		if ((*event)->kind != EVENT_END)
			break;
		reader->end = **event;
		reader->declared_end_ts = reader->end.ts;
	}
	if (reader->end.kind == EVENT_END)
		*event = fit_before_end(reader, *event);
	return 1;
}

/* The state has to follow a gap's patches before the mender judges the event after them. */
static int mend_in_hand(struct trace_reader *reader)
{
	const struct event *event = reader->in_hand;
	int is_kept;

	reader->patches_given = reader->mender.patches.count = 0;
	if (event->ts > reader->gap_after_ts) {
		reader->gap_after_ts = UINT64_MAX;
		return mender__bridge(&reader->mender, reader->given_ts, event->ts);
	}
	is_kept = mender__follow(&reader->mender, event);
	reader->given_ts = event->ts;
	reader->in_hand_is_mended = is_kept > 0;
	if (is_kept <= 0)
		reader->in_hand = NULL;
	return MIN(is_kept, 0);
}

static int take_mended(struct trace_reader *reader, const struct event **event)
{
	while (reader->patches_given == reader->mender.patches.count) {
		int result;

		if (reader->in_hand_is_mended) {
			*event = reader->in_hand;
			reader->in_hand = NULL;
			reader->in_hand_is_mended = false;
			return 1;
		}
		if (!reader->in_hand) {
			result = take_oldest(reader, event);
			if (result <= 0)
				return result;
			reader->in_hand = *event;
		}
		result = mend_in_hand(reader);
		if (result)
			return result;
	}
	*event = &reader->mender.patches.items[reader->patches_given++];
	return 1;
}

/* Until the first damage, the mender only takes notes. */
static inline int take_unmended(struct trace_reader *reader, const struct event **event)
{
	int result = take_oldest(reader, event);

	if (result <= 0)
		return result;
	if ((*event)->ts > reader->gap_after_ts) {
		reader->in_hand = *event;
		return take_mended(reader, event);
	}
	reader->given_ts = (*event)->ts;
	result = mender__note(&reader->mender, *event);
	return result ? result : 1;
}

int trace_reader__next(struct trace_reader *reader, const struct event **event)
{
	int result = reader->mender.has_seen_gap ? take_mended(reader, event)
						 : take_unmended(reader, event);
	int error = result > 0 ? state__follow(reader->state, *event) : 0;

	return error ? error : result;
}
