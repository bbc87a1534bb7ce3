#include "live/capture/interleaver.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/log.h"
#include "base/tournament.h"
#include "base/util.h"

#define PREFETCH_BYTES 128
/* The rest of a key is the time since the base, which leaves room for 52 days. */
#define STREAM_BITS 12
#define MAX_KEY_NS ((TOURNAMENT_OUT >> STREAM_BITS) - 1)

struct segment {
	struct segment *next;
	size_t size;
	bool has_slots;
	alignas(8) uint8_t frames[];
};

struct segment_list {
	struct segment *first, *last;
};

struct stream {
	/* The interleaving thread's own. */
	const uint8_t *next, *end; /* in the first segment; NULL with none */
	bool has_slots;
	struct segment_list taken;
	/* Under the lock. */
	struct segment_list delivered;
	uint64_t watermark;
	atomic_size_t bytes;
};

struct interleaver {
	pthread_mutex_t lock;
	pthread_cond_t woken;
	bool is_woken;
	atomic_size_t bytes;
	size_t budget;
	struct tournament oldest; /* of the streams with taken records, by the first one's time */
	uint64_t base_ts;
	uint32_t stream_count;
	struct stream streams[];
};

struct interleaver *interleaver__create(uint32_t stream_count, size_t budget_bytes)
{
	struct interleaver *interleaver =
		calloc(1, sizeof(*interleaver) + stream_count * sizeof(struct stream));

	if (interleaver)
		interleaver->oldest = tournament__create(stream_count);
	if (!interleaver || !interleaver->oldest.keys) {
		free(interleaver);
		return NULL;
	}
	pthread_mutex_init(&interleaver->lock, NULL);
	pthread_cond_init(&interleaver->woken, NULL);
	interleaver->budget = budget_bytes;
	interleaver->stream_count = stream_count;
	return interleaver;
}

static void move_segments(struct segment_list *from, struct segment_list *to)
{
	if (!from->first)
		return;
	if (to->first)
		to->last->next = from->first;
	else
		to->first = from->first;
	to->last = from->last;
	*from = (struct segment_list){ 0 };
}

static void enter_first_segment(struct stream *stream)
{
	const struct segment *segment = stream->taken.first;

	stream->next = segment ? segment->frames : NULL;
	if (!segment)
		return;
	stream->end = segment->frames + segment->size;
	stream->has_slots = segment->has_slots;
}

static void drop_first_segment(struct interleaver *interleaver, struct stream *stream)
{
	struct segment *segment = stream->taken.first;

	stream->taken.first = segment->next;
	enter_first_segment(stream);
	stream->bytes -= segment->size;
	interleaver->bytes -= segment->size;
	free(segment);
}

void interleaver__destroy(struct interleaver *interleaver)
{
	for (uint32_t i = 0; interleaver && i < interleaver->stream_count; i++) {
		struct stream *stream = &interleaver->streams[i];

		move_segments(&stream->delivered, &stream->taken);
		while (stream->taken.first)
			drop_first_segment(interleaver, stream);
	}
	if (interleaver)
		free(interleaver->oldest.keys);
	free(interleaver);
}

int interleaver__frame(struct buffer *frames, const void *record, size_t size)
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

bool interleaver__has_room(struct interleaver *interleaver, uint32_t stream)
{
	return interleaver->bytes < interleaver->budget / 2 ||
	       interleaver->streams[stream].bytes <=
		       interleaver->budget / interleaver->stream_count;
}

static int deliver(struct interleaver *interleaver, uint32_t index, const void *frames, size_t size,
		   bool has_slots, uint64_t watermark)
{
	struct stream *stream = &interleaver->streams[index];
	struct segment_list added = { 0 };

	if (size) {
		added.first = added.last = malloc(sizeof(struct segment) + size);
		if (!added.first)
			return log__out_of_memory();
		*added.first = (struct segment){ .size = size, .has_slots = has_slots };
		memcpy(added.first->frames, frames, size);
		stream->bytes += size;
		interleaver->bytes += size;
	}
	pthread_mutex_lock(&interleaver->lock);
	move_segments(&added, &stream->delivered);
	stream->watermark = MAX(stream->watermark, watermark);
	pthread_mutex_unlock(&interleaver->lock);
	return 0;
}

int interleaver__deliver(struct interleaver *interleaver, uint32_t stream, const void *frames,
			 size_t size, uint64_t watermark)
{
	return deliver(interleaver, stream, frames, size, false, watermark);
}

int interleaver__deliver_slots(struct interleaver *interleaver, uint32_t stream,
			       const union slot *slots, size_t count, uint64_t watermark)
{
	return deliver(interleaver, stream, slots, count * sizeof(*slots), true, watermark);
}

void interleaver__wake(struct interleaver *interleaver)
{
	pthread_mutex_lock(&interleaver->lock);
	interleaver->is_woken = true;
	pthread_mutex_unlock(&interleaver->lock);
	pthread_cond_signal(&interleaver->woken);
}

static const struct record *first_record(const struct stream *stream)
{
	return (const void *)(stream->next + (stream->has_slots ? 0 : FRAME_HEADER_SIZE));
}

uint64_t interleaver__wait(struct interleaver *interleaver)
{
	uint64_t complete = UINT64_MAX;

	pthread_mutex_lock(&interleaver->lock);
	while (!interleaver->is_woken)
		pthread_cond_wait(&interleaver->woken, &interleaver->lock);
	interleaver->is_woken = false;
	for (uint32_t i = 0; i < interleaver->stream_count; i++)
		complete = MIN(complete, interleaver->streams[i].watermark);
	pthread_mutex_unlock(&interleaver->lock);
	return complete;
}

static inline uint64_t key_of(const struct interleaver *interleaver, uint32_t index)
{
	const struct stream *stream = &interleaver->streams[index];
	uint64_t since_base;

	if (!stream->next)
		return TOURNAMENT_OUT;
	since_base = MAX(first_record(stream)->ts, interleaver->base_ts) - interleaver->base_ts;
	return MIN(since_base, MAX_KEY_NS) << STREAM_BITS | index;
}

void interleaver__take_deliveries(struct interleaver *interleaver)
{
	interleaver->base_ts = UINT64_MAX;
	pthread_mutex_lock(&interleaver->lock);
	for (uint32_t i = 0; i < interleaver->stream_count; i++) {
		struct stream *stream = &interleaver->streams[i];

		move_segments(&stream->delivered, &stream->taken);
		if (!stream->next)
			enter_first_segment(stream);
		if (stream->next)
			interleaver->base_ts = MIN(interleaver->base_ts, first_record(stream)->ts);
	}
	pthread_mutex_unlock(&interleaver->lock);
	for (uint32_t i = 0; i < interleaver->stream_count; i++)
		tournament__set(&interleaver->oldest, i, key_of(interleaver, i));
}

/* A slot stores no size. It matters only for an entry or a return, whose path is then empty. */
static inline uint32_t first_record_size(const struct stream *stream)
{
	if (!stream->has_slots)
		return *(const uint32_t *)stream->next;
	if (first_record(stream)->type == RECORD_ENTER)
		return sizeof(struct record_enter);
	return sizeof(struct record_return);
}

static inline int hand_over(struct interleaver *interleaver, uint32_t index,
			    interleaver_consumer *consume, void *context)
{
	struct stream *stream = &interleaver->streams[index];
	const struct record *record = first_record(stream);
	uint32_t size = first_record_size(stream);
	int error = consume(context, index, record, size);

	stream->next += stream->has_slots ? sizeof(union slot) : FRAME_SIZE(size);
	/* The processor's own prefetcher cannot follow hundreds of streams. */
	__builtin_prefetch(stream->next + PREFETCH_BYTES);
	if (stream->next == stream->end)
		drop_first_segment(interleaver, stream);
	return error;
}

int interleaver__run(struct interleaver *interleaver, uint64_t *until, size_t limit,
		     interleaver_consumer *consume, void *context)
{
	uint32_t last_index = UINT32_MAX;

	for (uint64_t key = interleaver->oldest.keys[1]; key != TOURNAMENT_OUT;) {
		uint32_t index = key % (1U << STREAM_BITS);
		const struct stream *stream = &interleaver->streams[index];
		/* A stream that wins twice is likely to go on, and need beat only the runner-up. */
		uint64_t rival =
			index == last_index ? tournament__rival(&interleaver->oldest, index) : 0;

		if (first_record(stream)->ts > *until)
			break;
		if (!limit) {
			*until = first_record(stream)->ts - 1;
			return 1;
		}
		do {
			int error = hand_over(interleaver, index, consume, context);

			if (error)
				return error;
			key = key_of(interleaver, index);
		} while (--limit && key < rival && first_record(stream)->ts <= *until);
		key = tournament__set(&interleaver->oldest, index, key);
		last_index = index;
	}
	return 0;
}
