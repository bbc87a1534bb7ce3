/* A binary min-heap for merging ordered streams. A zeroed struct is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	uint64_t key;
	void *item;
};

struct heap {
	struct heap_entry *entries;
	size_t count;
	size_t capacity;
};

/* Makes room for `extra` pushes. */
int heap__reserve(struct heap *heap, size_t extra);
void heap__push(struct heap *heap, uint64_t key, void *item);
void heap__pop(struct heap *heap);
void heap__free(struct heap *heap);

static inline const struct heap_entry *heap__top(const struct heap *heap)
{
	return heap->entries;
}

/* Gives the top entry a new key, and sinks it to its place. */
static inline void heap__raise_top(struct heap *heap, uint64_t key)
{
	struct heap_entry *entries = heap->entries;
	void *item = entries[0].item;
	size_t at = 0;

	for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
		child += child + 1 < heap->count && entries[child + 1].key < entries[child].key;
		if (entries[child].key >= key)
			break;
		entries[at] = entries[child];
		at = child;
	}
	entries[at] = (struct heap_entry){ key, item };
}
