/* Sorts more records than fit in memory, through a temporary file. A zeroed struct is empty. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vector.h"

struct sort_key {
	int64_t first, second, third;
};

struct sorter {
	struct buffer records; /* not yet in the file */
	VECTOR(size_t) offsets;
	VECTOR(struct sorted_run) runs;
	VECTOR(struct sorted_run *) queue;
	size_t next_offset;
	uint64_t file_size;
	bool has_file, is_sorted, has_given;
	int fd;
};

/* Room for a record of `size` bytes, aligned for any type. All these print any failure. */
int sorter__add(struct sorter *sorter, struct sort_key key, size_t size, void **record);

/* Ends the adding, and moves to the first record. It can be called again. */
int sorter__rewind(struct sorter *sorter);

/* Returns 1 with a record that is valid until the next call, or 0 at the end. */
int sorter__next(struct sorter *sorter, const void **record);

void sorter__free(struct sorter *sorter);
