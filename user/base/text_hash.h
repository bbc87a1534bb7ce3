/* A hash for paths on a hot path: it takes eight bytes at a time. Its values are never stored. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t text_hash(const char *text, size_t length)
{
	uint64_t hash = length, word;

	for (size_t at = 0; at < length; at += sizeof(word)) {
		word = 0;
		if (length < sizeof(word))
			memcpy(&word, text, length);
		else if (length - at < sizeof(word))
			memcpy(&word, text + length - sizeof(word), sizeof(word));
		else
			memcpy(&word, text + at, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	hash *= 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}
