/* Growable bytes; base/vector.h has arrays. A zeroed struct is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
};

/* A view of bytes that something else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

int buffer__grow(struct buffer *buffer, size_t extra);

/* Room for `extra` bytes past the end, which is not moved. NULL if out of memory. */
static inline void *buffer__reserve(struct buffer *buffer, size_t extra)
{
	if (buffer->capacity - buffer->size <= extra && buffer__grow(buffer, extra))
		return NULL;
	return buffer->data + buffer->size;
}

/* As buffer__reserve, but the new bytes count as content. */
static inline void *buffer__extend(struct buffer *buffer, size_t extra)
{
	void *space = buffer__reserve(buffer, extra);

	if (space)
		buffer->size += extra;
	return space;
}

int buffer__append(struct buffer *buffer, const void *data, size_t size);
void buffer__free(struct buffer *buffer);

static inline struct bytes bytes__of(const struct buffer *buffer)
{
	return (struct bytes){ buffer->data, buffer->size };
}
