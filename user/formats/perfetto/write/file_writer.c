#include "formats/perfetto/write/file_writer.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/pipeline.h"
#include "formats/perfetto/write/bundle_encoder.h"
#include "formats/perfetto/write/wait_encoder.h"

/* More than it takes to keep up with the one thread that makes drafts. */
#define MAX_THREADS 8
/* A slow level takes all the threads that it gets, and a recording must leave the CPUs to others.
 */
#define CPUS_PER_SLOW_THREAD 8
#define QUEUE_LENGTH(thread_count) (8 + 2 * (thread_count))
/* With a chunk's age when it is submitted, this keeps an event within a second of the file. */
#define MAX_COMPRESSION_DELAY_NS (200 * NS_PER_MS)
/* A full queue would hold the collector up, and cost events. */
#define MAX_WAITING_CHUNKS 2
#define USUAL_ROW_BYTES 8

struct queued_chunk {
	struct draft draft;
	struct chunk_place place;
	uint64_t submitted_at;
	size_t drafted_size, plain_size;
	struct buffer framed;
	int error;
};

struct worker {
	struct file_writer *writer;
	const struct queued_chunk *chunk;
	struct bundle_encoder bundles;
	struct buffer stamped;
	struct chunk_framer framer;
};

struct file_writer {
	int fd;
	const char *name;
	atomic_int error;
	atomic_uint_fast64_t size, plain_size;
	/* Of drafts, by their promises. */
	uint64_t submitted_bytes;
	atomic_uint_fast64_t written_bytes;

	struct pipeline *pipeline;
	uint32_t thread_count;
	struct queued_chunk *vacancy;
	struct worker workers[MAX_THREADS + 1];
	struct queued_chunk queue[QUEUE_LENGTH(MAX_THREADS)];
};

/* Takes back the part of a failed write that reached the file. A pipe keeps it. */
static void cut_torn_tail(int fd, off_t whole_end)
{
	if (whole_end >= 0 && ftruncate(fd, whole_end))
		log__debug("the trace's torn tail stays; readers skip it");
}

static int append(struct file_writer *writer, const struct buffer *bytes)
{
	off_t whole_end = lseek(writer->fd, 0, SEEK_END);
	int error = io__write_all(writer->fd, bytes->data, bytes->size);

	if (!error) {
		writer->size += bytes->size;
		return 0;
	}
	cut_torn_tail(writer->fd, whole_end);
	errno = -error;
	return log__errno("cannot write %s", writer->name);
}

static bool is_behind(void *context)
{
	const struct worker *worker = context;
	struct file_writer *writer = worker->writer;

	return pipeline__length(writer->pipeline) >= writer->thread_count + MAX_WAITING_CHUNKS ||
	       clock__now(CLOCK_MONOTONIC) - worker->chunk->submitted_at > MAX_COMPRESSION_DELAY_NS;
}

static int encode(struct worker *worker, struct queued_chunk *chunk)
{
	const struct buffer *packets = &chunk->draft.packets;
	int error = wait_encoder__encode(&chunk->draft);

	if (!error)
		error = bundle_encoder__encode(&worker->bundles, &chunk->draft);
	if (!error && chunk->place.host) {
		worker->stamped.size = 0;
		error = schema__append_for_host(&worker->stamped, packets, chunk->place.host);
		packets = &worker->stamped;
	}
	chunk->plain_size = packets->size;
	chunk->framed.size = 0;
	worker->chunk = chunk;
	worker->framer.codec.takes_columns =
		packets->size < chunk->draft.rows.count * 2 * USUAL_ROW_BYTES;
	return error ? error : chunk__frame(&worker->framer, packets, chunk->place, &chunk->framed);
}

static void encode_chunk(void *context, uint32_t place, uint32_t worker)
{
	struct file_writer *writer = context;
	struct queued_chunk *chunk = &writer->queue[place];

	chunk->error = writer->error ? 0 : encode(&writer->workers[worker], chunk);
	draft__clear(&chunk->draft);
}

static void write_chunk(void *context, uint32_t place)
{
	struct file_writer *writer = context;
	const struct queued_chunk *chunk = &writer->queue[place];

	if (writer->error)
		return;
	writer->error = chunk->error ? chunk->error : append(writer, &chunk->framed);
	writer->plain_size += chunk->plain_size;
	writer->written_bytes += chunk->drafted_size;
}

/* A recording has one even on a single CPU, or a slow disk would hold up the collector at once. */
static uint32_t count_threads(struct compression compression)
{
	bool is_slow = compression.must_keep_up && compression__is_slow(compression);
	uint32_t count = pipeline__thread_count(is_slow ? CPUS_PER_SLOW_THREAD : 1, MAX_THREADS);

	return MAX(count, compression.must_keep_up);
}

int file_writer__create(int fd, const char *name, struct compression compression,
			const struct buffer *header, struct file_writer **created)
{
	struct file_writer *writer = calloc(1, sizeof(*writer));
	int error;

	if (!writer)
		return log__out_of_memory();
	writer->fd = fd;
	writer->name = name;
	writer->thread_count = count_threads(compression);
	for (struct worker *worker = writer->workers; worker <= writer->workers + MAX_THREADS;
	     worker++) {
		worker->writer = writer;
		worker->framer.compression = compression;
		worker->framer.codec.must_hurry = compression.must_keep_up ? is_behind : NULL;
		worker->framer.codec.context = worker;
	}
	writer->pipeline = pipeline__create(&(struct pipeline_config){
		.thread_name = "weft-write",
		.thread_count = writer->thread_count,
		.depth = QUEUE_LENGTH(writer->thread_count),
		.work = encode_chunk,
		.finish = write_chunk,
		.context = writer,
	});
	error = writer->pipeline ? append(writer, header) : log__out_of_memory();
	if (error) {
		file_writer__destroy(writer);
		return error;
	}
	*created = writer;
	return 0;
}

struct draft *file_writer__vacancy(struct file_writer *writer)
{
	writer->vacancy = &writer->queue[pipeline__vacancy(writer->pipeline)];
	return &writer->vacancy->draft;
}

int file_writer__submit(struct file_writer *writer, struct chunk_place place)
{
	struct queued_chunk *chunk = writer->vacancy;

	chunk->place = place;
	chunk->submitted_at = clock__now(CLOCK_MONOTONIC);
	chunk->drafted_size = draft__size(&chunk->draft);
	writer->submitted_bytes += chunk->drafted_size;
	pipeline__submit(writer->pipeline);
	return writer->error;
}

int file_writer__drain(struct file_writer *writer)
{
	pipeline__drain(writer->pipeline);
	return writer->error;
}

uint64_t file_writer__expected_size(struct file_writer *writer)
{
	uint64_t written = writer->written_bytes, size = writer->size;

	if (written < CHUNK_TARGET_BYTES / 2)
		return size;
	return (uint64_t)((double)size * (double)writer->submitted_bytes / (double)written);
}

int file_writer__error(struct file_writer *writer)
{
	return writer->error;
}

uint64_t file_writer__size(struct file_writer *writer)
{
	return writer->size;
}

uint64_t file_writer__plain_size(struct file_writer *writer)
{
	return writer->plain_size;
}

void file_writer__destroy(struct file_writer *writer)
{
	if (!writer)
		return;
	pipeline__destroy(writer->pipeline);
	for (size_t i = 0; i < ARRAY_SIZE(writer->queue); i++) {
		draft__free(&writer->queue[i].draft);
		buffer__free(&writer->queue[i].framed);
	}
	for (size_t i = 0; i < ARRAY_SIZE(writer->workers); i++) {
		bundle_encoder__free(&writer->workers[i].bundles);
		buffer__free(&writer->workers[i].stamped);
		chunk__free_framer(&writer->workers[i].framer);
	}
	free(writer);
}
