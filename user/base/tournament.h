/*
 * Finds the stream with the lowest key, with no branch to mispredict. A key holds its stream's
 * number in its low bits.
 */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define TOURNAMENT_OUT UINT64_MAX

struct tournament {
	uint32_t leaves;
	uint64_t *keys; /* node n is the lower of 2n and 2n + 1 */
};

/* Every stream starts out. `keys` is NULL without memory, and is the caller's to free. */
static inline struct tournament tournament__create(uint32_t streams)
{
	struct tournament tournament = { streams, malloc(2 * streams * sizeof(uint64_t)) };

	for (uint32_t i = 0; tournament.keys && i < 2 * streams; i++)
		tournament.keys[i] = TOURNAMENT_OUT;
	return tournament;
}

/* Returns the lowest key of all. */
static inline uint64_t tournament__set(const struct tournament *tournament, uint32_t stream,
				       uint64_t key)
{
	uint64_t *keys = tournament->keys;

	for (size_t node = tournament->leaves + stream; node > 1; node /= 2) {
		keys[node] = key;
		key = keys[node ^ 1] < key ? keys[node ^ 1] : key;
	}
	return keys[1] = key;
}

/* The lowest key of all other streams. */
static inline uint64_t tournament__rival(const struct tournament *tournament, uint32_t stream)
{
	const uint64_t *keys = tournament->keys;
	uint64_t key = TOURNAMENT_OUT;

	for (size_t node = tournament->leaves + stream; node > 1; node /= 2)
		key = keys[node ^ 1] < key ? keys[node ^ 1] : key;
	return key;
}
