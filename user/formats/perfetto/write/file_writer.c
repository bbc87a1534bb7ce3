#include "formats/perfetto/write/file_writer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "formats/perfetto/chunk.h"

#define QUEUE_LENGTH 16
/* With a chunk's age when it is submitted, this keeps an event within a second of the file. */
#define MAX_COMPRESSION_DELAY_NS (200 * NS_PER_MS)
/* A full queue would hold the collector up, and cost events. */
#define MAX_WAITING_CHUNKS 2

struct queued_chunk {
	struct buffer packets;
	struct chunk_place place;
	uint64_t submitted_at;
};

struct file_writer {
	int fd;
	const char *name;
	struct chunk_framer framer;
	struct buffer framed;
	atomic_int error;
	atomic_uint_fast64_t size, plain_size;

	pthread_t thread;
	bool running;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool closing;
	size_t submitted, written;
	struct queued_chunk queue[QUEUE_LENGTH];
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
	struct file_writer *writer = context;
	uint64_t submitted_at = writer->queue[writer->written % QUEUE_LENGTH].submitted_at;
	size_t waiting;

	pthread_mutex_lock(&writer->lock);
	waiting = writer->submitted - writer->written - 1;
	pthread_mutex_unlock(&writer->lock);
	return waiting >= MAX_WAITING_CHUNKS ||
	       clock__now(CLOCK_MONOTONIC) - submitted_at > MAX_COMPRESSION_DELAY_NS;
}

static int write_chunk(struct file_writer *writer, const struct queued_chunk *chunk)
{
	int error;

	writer->framed.size = 0;
	error = chunk__frame(&writer->framer, &chunk->packets, chunk->place, &writer->framed);
	if (!error)
		error = append(writer, &writer->framed);
	writer->plain_size += chunk->packets.size;
	return error;
}

static void *run(void *argument)
{
	struct file_writer *writer = argument;

	pthread_mutex_lock(&writer->lock);
	while (!writer->closing || writer->written < writer->submitted) {
		if (writer->written == writer->submitted) {
			pthread_cond_wait(&writer->changed, &writer->lock);
			continue;
		}
		pthread_mutex_unlock(&writer->lock);
		if (!writer->error)
			writer->error =
				write_chunk(writer, &writer->queue[writer->written % QUEUE_LENGTH]);
		pthread_mutex_lock(&writer->lock);
		writer->written++;
		pthread_cond_broadcast(&writer->changed);
	}
	pthread_mutex_unlock(&writer->lock);
	return NULL;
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
	writer->framer.compression = compression;
	writer->framer.codec.must_hurry = compression.must_keep_up ? is_behind : NULL;
	writer->framer.codec.context = writer;
	pthread_mutex_init(&writer->lock, NULL);
	pthread_cond_init(&writer->changed, NULL);
	error = append(writer, header);
	if (!error)
		error = thread__start("weft-write", run, writer, &writer->thread);
	if (error) {
		file_writer__destroy(writer);
		return error;
	}
	writer->running = true;
	*created = writer;
	return 0;
}

int file_writer__submit(struct file_writer *writer, struct buffer *packets,
			struct chunk_place place)
{
	struct queued_chunk *slot;
	struct buffer spare;

	pthread_mutex_lock(&writer->lock);
	while (writer->submitted - writer->written == QUEUE_LENGTH)
		pthread_cond_wait(&writer->changed, &writer->lock);
	slot = &writer->queue[writer->submitted++ % QUEUE_LENGTH];
	spare = slot->packets;
	*slot = (struct queued_chunk){ *packets, place, clock__now(CLOCK_MONOTONIC) };
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	*packets = spare;
	packets->size = 0;
	return writer->error;
}

int file_writer__drain(struct file_writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	while (writer->written < writer->submitted)
		pthread_cond_wait(&writer->changed, &writer->lock);
	pthread_mutex_unlock(&writer->lock);
	return writer->error;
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
	pthread_mutex_lock(&writer->lock);
	writer->closing = true;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	if (writer->running)
		pthread_join(writer->thread, NULL);
	for (size_t i = 0; i < QUEUE_LENGTH; i++)
		buffer__free(&writer->queue[i].packets);
	buffer__free(&writer->framed);
	chunk__free_framer(&writer->framer);
	free(writer);
}
