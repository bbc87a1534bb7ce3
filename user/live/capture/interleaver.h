/*
 * Puts streams of records into time order. Any threads deliver, and one thread interleaves.
 * A segment holds records as a BPF ring does: an 8-byte header that starts with the size, then
 * the record, padded to 8 bytes. Or else it holds slots.
 */
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "records.h"

#define FRAME_HEADER_SIZE 8
#define FRAME_SIZE(record_size) (FRAME_HEADER_SIZE + (((size_t)(record_size) + 7) & ~(size_t)7))

#define BACKLOG_BYTES (16 * 1024 * 1024)
#define RECORDS_PER_WATERMARK 4096

struct interleaver;

typedef int interleaver_consumer(void *context, uint32_t stream, const struct record *record,
				 size_t size);

struct interleaver *interleaver__create(uint32_t stream_count, size_t budget_bytes);
void interleaver__destroy(struct interleaver *interleaver);

/* Adds a record with its header to bytes that will be delivered. */
int interleaver__frame(struct buffer *frames, const void *record, size_t size);

/* A stream always has room for its share, since the others may be waiting for it. */
bool interleaver__has_room(struct interleaver *interleaver, uint32_t stream);

/* Copies the frames, if any, and promises that none older than `watermark` will follow. */
int interleaver__deliver(struct interleaver *interleaver, uint32_t stream, const void *frames,
			 size_t size, uint64_t watermark);

/* The same for a stream that has slots in place of frames. */
int interleaver__deliver_slots(struct interleaver *interleaver, uint32_t stream,
			       const union slot *slots, size_t count, uint64_t watermark);

/* Ends the interleaving thread's wait. */
void interleaver__wake(struct interleaver *interleaver);

/* Waits to be woken, and returns the time up to which every stream is complete. */
uint64_t interleaver__wait(struct interleaver *interleaver);

/* Adds what has been delivered so far to the next run. */
void interleaver__take_deliveries(struct interleaver *interleaver);

/*
 * Hands over records up to `*until`, at most `limit` of them. Returns 1 if that left some, with
 * `*until` lowered to the time reached; 0 if not; or the consumer's error.
 */
int interleaver__run(struct interleaver *interleaver, uint64_t *until, size_t limit,
		     interleaver_consumer *consume, void *context);
