/*
 * Puts streams of records into time order, and ties into the order of their streams. One thread at
 * a time delivers to a stream, and one runs the interleaver, which sorts on threads of its own.
 */
#pragma once

#include <stdalign.h>

#include "base/buffer.h"
#include "live/stitch/placed_record.h"

#define BACKLOG_BYTES (16 * 1024 * 1024)

struct interleaver;

/* With these, it has had every record up to `until`. They last for the call. */
typedef int interleaver_consumer(void *context, const struct placed_record *records, size_t count,
				 uint64_t until);

/* The streams are each CPU's ring, then each CPU's slots, and then those of no CPU. */
struct interleaver *interleaver__create(uint32_t cpu_count, uint32_t other_count,
					size_t budget_bytes);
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

/* Hands over what has been delivered, up to `until`. After an error it can only be destroyed. */
int interleaver__run(struct interleaver *interleaver, uint64_t until, interleaver_consumer *consume,
		     void *context);
