#include "base/idmap.h"

#include <errno.h>
#include <stdlib.h>

#define FIRST_CAPACITY 16

static struct idmap_slot *slot_for(const struct idmap *map, uint64_t key)
{
	size_t i = idmap__home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static int grow(struct idmap *map)
{
	struct idmap grown = {
		.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY,
		.count = map->count,
	};

	grown.shift = (uint8_t)(__builtin_clzll(grown.capacity) + 1);
	grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*slot_for(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return 0;
}

int idmap__put(struct idmap *map, uint64_t key, void *value)
{
	struct idmap_slot *slot;

	if (map->count * 2 >= map->capacity && grow(map))
		return -ENOMEM;
	slot = slot_for(map, key);
	map->count += !slot->value;
	*slot = (struct idmap_slot){ key, value };
	return 0;
}

void *idmap__put_new(struct idmap *map, uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (value && idmap__put(map, key, value)) {
		free(value);
		return NULL;
	}
	return value;
}

void *idmap__remove(struct idmap *map, uint64_t key)
{
	size_t mask = map->capacity - 1, hole;
	void *value = idmap__get(map, key);

	if (!value)
		return NULL;
	hole = (size_t)(slot_for(map, key) - map->slots);
	/*
	 * Later entries of the run move back, so that no tombstones pile up as tasks come and go.
	 */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - idmap__home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void idmap__clear(struct idmap *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->slots[i].value)
			release(map->slots[i].value);
	free(map->slots);
	*map = (struct idmap){ 0 };
}
