/* Compresses chunks and appends them to a file, on a thread of its own. */
#pragma once

#include "formats/perfetto/chunk.h"

struct file_writer;

/* Writes `header` before it returns. `name` is for messages. The caller keeps `fd`. */
int file_writer__create(int fd, const char *name, struct compression compression,
			const struct buffer *header, struct file_writer **writer);

/*
 * Takes the content of `packets` and leaves it empty. Waits while the queue is full. Returns the
 * first error of any earlier write, after which the file ends on its last whole chunk.
 */
int file_writer__submit(struct file_writer *writer, struct buffer *packets,
			struct chunk_place place);

/* Waits until all that was submitted is written. */
int file_writer__drain(struct file_writer *writer);

/* Any thread may call these. */
int file_writer__error(struct file_writer *writer);
uint64_t file_writer__size(struct file_writer *writer);
uint64_t file_writer__plain_size(struct file_writer *writer);

void file_writer__destroy(struct file_writer *writer);
