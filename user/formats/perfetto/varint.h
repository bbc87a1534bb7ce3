/* Protobuf's variable-length integers, for framing and the hot encoder. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_VARINT_SIZE 10

#define VARINT_TAG(field) ((uint64_t)(field) << 3)
#define FIXED64_TAG(field) ((uint64_t)(field) << 3 | 1)
#define BYTES_TAG(field) ((uint64_t)(field) << 3 | 2)

static inline size_t varint__size(uint64_t value)
{
	return (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

/* Returns the position after it. */
static inline uint8_t *varint__put(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t)(value | 0x80);
	*out++ = (uint8_t)value;
	return out;
}

/* Returns the position after it, or NULL if it is cut off or too long. */
static inline const uint8_t *varint__get(const uint8_t *in, const uint8_t *end, uint64_t *value)
{
	*value = 0;
	for (int shift = 0; in < end && shift < 64; shift += 7) {
		*value |= (uint64_t)(*in & 0x7f) << shift;
		if (*in++ < 0x80)
			return in;
	}
	return NULL;
}
