/* A hash table from integers to pointers. A zeroed struct is an empty table. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

struct idmap_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity;
	size_t count;
	uint8_t shift; /* leaves as many of a hash's 64 bits as the capacity takes */
};

/* Fibonacci hashing, under which keys that count up, as tids do, hardly ever collide. */
static inline size_t idmap__home(const struct idmap *map, uint64_t key)
{
	return (size_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15ULL >> map->shift);
}

static inline void *idmap__get(const struct idmap *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	for (size_t i = idmap__home(map, key);; i = (i + 1) & (map->capacity - 1))
		if (!map->slots[i].value || map->slots[i].key == key)
			return map->slots[i].value;
}

static ALWAYS_INLINE void idmap__prefetch(const struct idmap *map, uint64_t key)
{
	if (map->count)
		__builtin_prefetch(&map->slots[idmap__home(map, key)]);
}

/* Replaces any value that the key had. */
int idmap__put(struct idmap *map, uint64_t key, void *value);

/* Adds a zeroed value of `size` bytes for the caller to free. NULL if out of memory. */
void *idmap__put_new(struct idmap *map, uint64_t key, size_t size);

/* Returns the value that the key had, or NULL. */
void *idmap__remove(struct idmap *map, uint64_t key);

/* Passes each value to `release`, unless that is NULL, and leaves the table empty. */
void idmap__clear(struct idmap *map, void (*release)(void *value));

/* The table must not change during the loop. */
#define idmap__for_each(map, item)                                           \
	for (size_t item##_at = 0; item##_at < (map)->capacity; item##_at++) \
		if (((item) = (map)->slots[item##_at].value))
