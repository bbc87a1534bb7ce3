/* Writes protobuf's fields by hand, for the hot packets. The caller has made the room. */
#pragma once

#include <string.h>

#include "formats/perfetto/varint.h"

/* Each returns the position after what it wrote. */

static inline uint8_t *put_field(uint8_t *out, uint64_t tag, uint64_t value)
{
	return varint__put(varint__put(out, tag), value);
}

static inline uint8_t *put_bytes(uint8_t *out, uint64_t tag, const void *bytes, size_t size)
{
	return mempcpy(put_field(out, tag, size), bytes, size);
}

/* A message is begun with one byte for its length, which nearly always is enough. */
static inline uint8_t *begin_message(uint8_t *out, uint64_t tag)
{
	return put_field(out, tag, 0);
}

static inline uint8_t *end_message(uint8_t *body, uint8_t *end)
{
	size_t size = (size_t)(end - body);

	body[-1] = (uint8_t)size;
	if (__builtin_expect(size < 0x80, 1))
		return end;
	memmove(body + varint__size(size) - 1, body, size);
	return varint__put(body - 1, size) + size;
}
