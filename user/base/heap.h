/*
 * A binary min-heap for merging ordered streams. Of entries with equal keys, the one that was
 * pushed first comes first. A zeroed struct is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	uint64_t key, serial;
	void *item;
};

struct heap {
	struct heap_entry *entries;
	size_t count;
	size_t capacity;
	uint64_t pushes;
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

static inline bool heap_entry__precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return __builtin_expect(a->key == b->key, 0) ? a->serial < b->serial : a->key < b->key;
}

/* Gives the top entry a new key, and sinks it to its place. */
static inline void heap__raise_top(struct heap *heap, uint64_t key)
{
	struct heap_entry *entries = heap->entries;
	struct heap_entry raised;
	size_t at = 0;

	/* A stream often stays in front. */
	entries[0].key = key;
	if (heap->count > 2 && key < entries[1].key && key < entries[2].key)
		return;
	raised = entries[0];
	for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
		/* An addition, since a branch here would be mispredicted half the time. */
		if (child + 1 < heap->count)
			child += heap_entry__precedes(&entries[child + 1], &entries[child]);
		if (!heap_entry__precedes(&entries[child], &raised))
			break;
		entries[at] = entries[child];
		at = child;
	}
	entries[at] = raised;
}
