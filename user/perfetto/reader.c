#include "perfetto/reader.h"

#include <errno.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/util.h"
#include "model/mender.h"
#include "perfetto/decoder.h"

/* Past this many waiting events, order is given up before memory is. */
#define MAX_WAITING_EVENTS (4 * 1024 * 1024)

struct held_chunk {
	struct decoded_chunk decoded;
	size_t waiting;
	struct buffer runs;
};

/* Neighbouring events of a chunk that are in time order: its slices, or one CPU's switches. */
struct run {
	const struct event *next, *end;
	struct held_chunk *chunk;
};

struct trace_reader {
	struct file_reader *file;
	struct decoder decoder;
	struct heap runs; /* by their next event's time */
	struct held_chunk *spent;
	size_t waiting;
	uint64_t watermark;
	bool file_ended;
	struct mender mender;
	uint64_t newest_ts, bad_chunks;
	uint64_t gap_after_ts;	     /* UINT64_MAX while no damaged chunk is ahead */
	const struct event *in_hand; /* which goes out after the mender's patches */
	size_t patches_given;
};

static void free_chunk(struct held_chunk *chunk)
{
	if (!chunk)
		return;
	decoded_chunk__free(&chunk->decoded);
	buffer__free(&chunk->runs);
	free(chunk);
}

int trace_reader__open(int fd, const char *name, struct names *names, struct trace_reader **opened)
{
	struct trace_reader *reader = calloc(1, sizeof(*reader));
	int error;

	if (!reader)
		return log__out_of_memory();
	reader->decoder.names = names;
	error = file_reader__open(fd, name, &reader->file);
	if (error) {
		free(reader);
		return error;
	}
	reader->gap_after_ts = UINT64_MAX;
	reader->newest_ts = reader->mender.last_ts =
		trace_header__start(trace_reader__header(reader));
	*opened = reader;
	return 0;
}

void trace_reader__close(struct trace_reader *reader)
{
	if (!reader)
		return;
	while (reader->runs.count) {
		struct run *run = heap__top(&reader->runs)->item;

		heap__pop(&reader->runs);
		run->chunk->waiting -= (size_t)(run->end - run->next);
		if (!run->chunk->waiting)
			free_chunk(run->chunk);
	}
	free_chunk(reader->spent);
	heap__free(&reader->runs);
	decoder__free(&reader->decoder);
	mender__free(&reader->mender);
	file_reader__close(reader->file);
	free(reader);
}

const struct trace_header *trace_reader__header(const struct trace_reader *reader)
{
	return file_reader__headers(reader->file);
}

struct file_damage trace_reader__damage(const struct trace_reader *reader)
{
	return file_reader__damage(reader->file);
}

static int find_runs(struct held_chunk *chunk, uint16_t host)
{
	struct event *events = BUFFER_ITEMS(&chunk->decoded.events, struct event);
	size_t count = BUFFER_COUNT(&chunk->decoded.events, struct event), start = 0;

	for (size_t i = 1; i <= count; i++) {
		struct run run = { events + start, events + i, chunk };

		if (events[i - 1].ts >= MAX_TIME_NS)
			return -EBADMSG;
		events[i - 1].host = host;
		if (i < count && events[i].ts >= events[i - 1].ts)
			continue;
		if (buffer__append(&chunk->runs, &run, sizeof(run)))
			return log__out_of_memory();
		start = i;
	}
	chunk->waiting = count;
	return 0;
}

static int read_chunk(struct trace_reader *reader)
{
	struct held_chunk *held;
	struct chunk chunk;
	int error = file_reader__next(reader->file, &chunk);

	if (error <= 0) {
		reader->file_ended = true;
		return error;
	}
	held = calloc(1, sizeof(*held));
	if (!held)
		return log__out_of_memory();
	error = decoder__decode(&reader->decoder, chunk.packets, chunk.size, &held->decoded);
	if (!error)
		error = find_runs(held, chunk.place.host);
	if (!error && heap__reserve(&reader->runs, BUFFER_COUNT(&held->runs, struct run)))
		error = log__out_of_memory();
	if (error || !held->waiting) {
		free_chunk(held);
		if (error == -EBADMSG)
			file_reader__reject(reader->file, chunk.offset);
		return error == -EBADMSG ? 0 : error;
	}
	if (reader->bad_chunks < trace_reader__damage(reader).bad_chunks)
		reader->gap_after_ts = MIN(reader->gap_after_ts, reader->newest_ts);
	reader->bad_chunks = trace_reader__damage(reader).bad_chunks;
	for (size_t i = 0; i < BUFFER_COUNT(&held->runs, struct run); i++) {
		struct run *run = &BUFFER_ITEMS(&held->runs, struct run)[i];

		heap__push(&reader->runs, run->next->ts, run);
		reader->newest_ts = MAX(reader->newest_ts, run->end[-1].ts);
	}
	reader->waiting += held->waiting;
	reader->watermark = chunk.place.watermark;
	return 0;
}

static bool oldest_is_due(const struct trace_reader *reader)
{
	return reader->runs.count && (heap__top(&reader->runs)->key <= reader->watermark ||
				      reader->file_ended || reader->waiting > MAX_WAITING_EVENTS);
}

static int take_oldest(struct trace_reader *reader, const struct event **event)
{
	struct run *run;

	free_chunk(reader->spent);
	reader->spent = NULL;
	while (!oldest_is_due(reader)) {
		int error;

		if (reader->file_ended)
			return 0;
		error = read_chunk(reader);
		if (error < 0)
			return error;
	}
	run = heap__top(&reader->runs)->item;
	*event = run->next++;
	if (run->next == run->end)
		heap__pop(&reader->runs);
	else
		heap__raise_top(&reader->runs, run->next->ts);
	reader->waiting--;
	if (!--run->chunk->waiting)
		reader->spent = run->chunk;
	return 1;
}

static int take_mended(struct trace_reader *reader)
{
	struct mender *mender = &reader->mender;
	const struct event *event = NULL;
	int result = take_oldest(reader, &event);

	if (result <= 0)
		return result;
	reader->patches_given = mender->patches.size = 0;
	if (event->ts > reader->gap_after_ts) {
		reader->gap_after_ts = UINT64_MAX;
		result = mender__bridge(mender, event->ts);
	}
	if (result >= 0)
		result = mender__follow(mender, event);
	reader->in_hand = result > 0 ? event : NULL;
	return result < 0 ? result : 1;
}

int trace_reader__next(struct trace_reader *reader, const struct event **event)
{
	const struct buffer *patches = &reader->mender.patches;

	while (reader->patches_given * sizeof(**event) == patches->size) {
		int result;

		if (reader->in_hand) {
			*event = reader->in_hand;
			reader->in_hand = NULL;
			return 1;
		}
		result = take_mended(reader);
		if (result <= 0)
			return result;
	}
	*event = &BUFFER_ITEMS(patches, struct event)[reader->patches_given++];
	return 1;
}
