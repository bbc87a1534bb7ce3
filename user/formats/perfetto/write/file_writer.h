/* Encodes and compresses drafts on several threads, and appends them to a file in order. */
#pragma once

#include "formats/perfetto/chunk.h"
#include "formats/perfetto/write/draft.h"

struct file_writer;

/* Writes `header` before it returns. `name` is for messages. The caller keeps `fd`. */
int file_writer__create(int fd, const char *name, struct compression compression,
			const struct buffer *header, struct file_writer **writer);

/* An empty draft, for the caller to fill or swap and then submit. Waits while the queue is full. */
struct draft *file_writer__vacancy(struct file_writer *writer);

/* Returns the first error of any write, after which the file ends on its last whole chunk. */
int file_writer__submit(struct file_writer *writer, struct chunk_place place);

/* Waits until all that was submitted is written. */
int file_writer__drain(struct file_writer *writer);

/* The file's size by then, going by the chunks so far. */
uint64_t file_writer__expected_size(struct file_writer *writer);

/* Any thread may call these. */
int file_writer__error(struct file_writer *writer);
uint64_t file_writer__size(struct file_writer *writer);
uint64_t file_writer__plain_size(struct file_writer *writer);

void file_writer__destroy(struct file_writer *writer);
