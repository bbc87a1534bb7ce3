#include "base/heap.h"

#include <errno.h>
#include <stdlib.h>

int heap__reserve(struct heap *heap, size_t extra)
{
	size_t capacity = 2 * (heap->count + extra);
	struct heap_entry *entries;

	if (heap->count + extra <= heap->capacity)
		return 0;
	entries = reallocarray(heap->entries, capacity, sizeof(*entries));
	if (!entries)
		return -ENOMEM;
	heap->entries = entries;
	heap->capacity = capacity;
	return 0;
}

void heap__push(struct heap *heap, uint64_t key, void *item)
{
	size_t at = heap->count++;

	for (; at && heap->entries[(at - 1) / 2].key > key; at = (at - 1) / 2)
		heap->entries[at] = heap->entries[(at - 1) / 2];
	heap->entries[at] = (struct heap_entry){ key, heap->pushes++, item };
}

void heap__pop(struct heap *heap)
{
	heap->entries[0] = heap->entries[--heap->count];
	heap__raise_top(heap, heap->entries[0].key);
}

void heap__free(struct heap *heap)
{
	free(heap->entries);
	*heap = (struct heap){ 0 };
}
