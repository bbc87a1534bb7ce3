/* Rows of one size, numbered from 0. Pages of them move to a temporary file once there are many. */
#pragma once

#include <stdbool.h>

#include "analysis/ranking.h"

#define ROW_PAGE_BYTES (16 * KIB)

struct row_page {
	uint64_t number; /* from 1; 0 while the slot is empty */
	bool is_dirty;
	uint8_t *rows;
};

/* Apart from the file, since reading changes it. A page's number chooses its slot. */
struct row_cache {
	int fd; /* or -1 */
	uint64_t pages_on_disk;
	struct row_page slots[];
};

struct row_file {
	size_t row_size;
	uint64_t count;
	uint32_t page_shift, slot_count;
	struct row_cache *cache;
};

/* It owns its memory and its file, until row_file__free. `cached_pages` is a power of two. */
struct row_file row_file__with_cache(size_t row_size, uint32_t cached_pages);

static inline struct row_file row_file__empty(size_t row_size)
{
	return row_file__with_cache(row_size, 16);
}

/* Gives the index of a new last row, to be put later. */
static inline uint64_t row_file__reserve(struct row_file *file)
{
	return file->count++;
}

/* For row_file__at. */
int row_file__load(struct row_file *file, uint64_t page_number);

/* Gives a row in place, until the next call on this file. Prints any failure. */
static inline int row_file__at(struct row_file *file, uint64_t index, bool will_change, void **row)
{
	uint64_t number = (index >> file->page_shift) + 1;
	size_t slot = number & (file->slot_count - 1);
	struct row_page *page;

	if (!file->cache || file->cache->slots[slot].number != number) {
		int error = row_file__load(file, number);

		if (error)
			return error;
	}
	page = &file->cache->slots[slot];
	page->is_dirty |= will_change;
	*row = page->rows + (index & ((1ULL << file->page_shift) - 1)) * file->row_size;
	return 0;
}

/* A row that is skipped reads as zeros. Both print any failure. */
int row_file__put(struct row_file *file, uint64_t index, const void *row);
int row_file__get(const struct row_file *file, uint64_t index, void *row);

/* Fills an empty ranking, and finishes it. A weight of 0 leaves a row out. */
int row_file__rank(const struct row_file *file, uint64_t (*weigh)(const void *row),
		   struct ranking *ranking);

void row_file__free(struct row_file *file);
