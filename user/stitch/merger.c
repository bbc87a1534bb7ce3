#include "stitch/merger.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/util.h"

struct segment {
	struct segment *next;
	size_t size;
	alignas(8) uint8_t frames[];
};

struct segment_list {
	struct segment *first, *last;
};

struct stream {
	/* The merging thread's own. */
	struct segment_list taken;
	size_t position;
	/* Under the lock. */
	struct segment_list delivered;
	uint64_t watermark;
	atomic_size_t bytes;
};

struct merger {
	pthread_mutex_t lock;
	pthread_cond_t woken;
	bool is_woken;
	atomic_size_t bytes;
	size_t budget;
	struct heap heap; /* of the streams with taken records, by the first one's time */
	uint32_t stream_count;
	struct stream streams[];
};

struct merger *merger__create(uint32_t stream_count, size_t budget_bytes)
{
	struct merger *merger = calloc(1, sizeof(*merger) + stream_count * sizeof(struct stream));

	if (!merger || heap__reserve(&merger->heap, stream_count)) {
		free(merger);
		return NULL;
	}
	pthread_mutex_init(&merger->lock, NULL);
	pthread_cond_init(&merger->woken, NULL);
	merger->budget = budget_bytes;
	merger->stream_count = stream_count;
	return merger;
}

static void move_segments(struct segment_list *from, struct segment_list *to)
{
	if (!from->first)
		return;
	*(to->first ? &to->last->next : &to->first) = from->first;
	to->last = from->last;
	*from = (struct segment_list){ 0 };
}

static void drop_first_segment(struct merger *merger, struct stream *stream)
{
	struct segment *segment = stream->taken.first;

	stream->taken.first = segment->next;
	stream->position = 0;
	stream->bytes -= segment->size;
	merger->bytes -= segment->size;
	free(segment);
}

void merger__destroy(struct merger *merger)
{
	for (uint32_t i = 0; merger && i < merger->stream_count; i++) {
		struct stream *stream = &merger->streams[i];

		move_segments(&stream->delivered, &stream->taken);
		while (stream->taken.first)
			drop_first_segment(merger, stream);
	}
	if (merger)
		heap__free(&merger->heap);
	free(merger);
}

int merger__frame(struct buffer *frames, const void *record, size_t size)
{
	uint8_t *frame = buffer__extend(frames, FRAME_SIZE(size));
	uint32_t stored_size = (uint32_t)size;

	if (!frame)
		return log__out_of_memory();
	memset(frame, 0, FRAME_SIZE(size));
	memcpy(frame, &stored_size, sizeof(stored_size));
	memcpy(frame + FRAME_HEADER_SIZE, record, size);
	return 0;
}

bool merger__has_room(struct merger *merger, uint32_t stream)
{
	return merger->bytes < merger->budget || !merger->streams[stream].bytes;
}

int merger__deliver(struct merger *merger, uint32_t index, const void *frames, size_t size,
		    uint64_t watermark)
{
	struct stream *stream = &merger->streams[index];
	struct segment_list added = { 0 };

	if (size) {
		added.first = added.last = malloc(sizeof(struct segment) + size);
		if (!added.first)
			return log__out_of_memory();
		*added.first = (struct segment){ .size = size };
		memcpy(added.first->frames, frames, size);
		stream->bytes += size;
		merger->bytes += size;
	}
	pthread_mutex_lock(&merger->lock);
	move_segments(&added, &stream->delivered);
	stream->watermark = MAX(stream->watermark, watermark);
	pthread_mutex_unlock(&merger->lock);
	return 0;
}

void merger__wake(struct merger *merger)
{
	pthread_mutex_lock(&merger->lock);
	merger->is_woken = true;
	pthread_mutex_unlock(&merger->lock);
	pthread_cond_signal(&merger->woken);
}

static const struct record *first_record(const struct stream *stream)
{
	return (const void *)(stream->taken.first->frames + stream->position + FRAME_HEADER_SIZE);
}

uint64_t merger__wait(struct merger *merger)
{
	uint64_t complete = UINT64_MAX;

	pthread_mutex_lock(&merger->lock);
	while (!merger->is_woken)
		pthread_cond_wait(&merger->woken, &merger->lock);
	merger->is_woken = false;
	for (uint32_t i = 0; i < merger->stream_count; i++)
		complete = MIN(complete, merger->streams[i].watermark);
	pthread_mutex_unlock(&merger->lock);
	return complete;
}

void merger__take_deliveries(struct merger *merger)
{
	pthread_mutex_lock(&merger->lock);
	for (uint32_t i = 0; i < merger->stream_count; i++) {
		struct stream *stream = &merger->streams[i];
		bool joins_heap = !stream->taken.first && stream->delivered.first;

		move_segments(&stream->delivered, &stream->taken);
		if (joins_heap)
			heap__push(&merger->heap, first_record(stream)->ts, stream);
	}
	pthread_mutex_unlock(&merger->lock);
}

int merger__run(struct merger *merger, uint64_t *until, size_t limit, merger_consumer *consume,
		void *context)
{
	while (merger->heap.count && heap__top(&merger->heap)->key <= *until) {
		struct stream *stream = heap__top(&merger->heap)->item;
		const struct record *record = first_record(stream);
		uint32_t size = *(const uint32_t *)((const uint8_t *)record - FRAME_HEADER_SIZE);
		int error;

		if (!limit--) {
			*until = record->ts - 1;
			return 1;
		}
		error = consume(context, (uint32_t)(stream - merger->streams), record, size);
		if (error)
			return error;
		stream->position += FRAME_SIZE(size);
		if (stream->position == stream->taken.first->size)
			drop_first_segment(merger, stream);
		if (stream->taken.first)
			heap__raise_top(&merger->heap, first_record(stream)->ts);
		else
			heap__pop(&merger->heap);
	}
	return 0;
}
