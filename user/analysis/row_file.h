/* Rows of one size, numbered from 0, that move to a temporary file once there are many. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Set `row_size` and zero the rest. */
struct row_file {
	size_t row_size;
	uint64_t count;
	struct buffer memory; /* the first rows */
	bool is_open;
	int fd;
};

/* A row that is skipped reads as zeros. Both print any failure. */
int row_file__put(struct row_file *file, uint64_t index, const void *row);
int row_file__get(const struct row_file *file, uint64_t index, void *row);

/*
 * Fills `rows` with up to `limit` of the heaviest, heaviest first. A weight of 0 leaves a row out.
 */
int row_file__top(const struct row_file *file, uint64_t (*weigh)(const void *row), size_t limit,
		  struct buffer *rows);

void row_file__free(struct row_file *file);
