/* Rows of one size, numbered from 0, that move to a temporary file once there are many. */
#pragma once

#include <stdbool.h>

#include "analysis/ranking.h"
#include "base/buffer.h"

struct row_file {
	size_t row_size;
	uint64_t count;
	struct buffer memory; /* the first rows */
	bool is_open;
	int fd;
};

/* It owns its memory and its file, until row_file__free. */
static inline struct row_file row_file__empty(size_t row_size)
{
	return (struct row_file){ .row_size = row_size };
}

/* Gives the index of a new last row, to be put later. */
static inline uint64_t row_file__reserve(struct row_file *file)
{
	return file->count++;
}

/* A row that is skipped reads as zeros. Both print any failure. */
int row_file__put(struct row_file *file, uint64_t index, const void *row);
int row_file__get(const struct row_file *file, uint64_t index, void *row);

/* Fills an empty ranking, and finishes it. A weight of 0 leaves a row out. */
int row_file__rank(const struct row_file *file, uint64_t (*weigh)(const void *row),
		   struct ranking *ranking);

void row_file__free(struct row_file *file);
