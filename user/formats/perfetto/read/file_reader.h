/* Reads a trace's header, then its chunks one by one, checked and expanded. A pipe will do. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

#include "formats/perfetto/chunk.h"
#include "model/header.h"

struct file_reader;

struct chunk {
	const uint8_t *packets; /* valid until the next chunk is read */
	size_t size;
	struct chunk_place place;
	uint64_t offset; /* in the file */
};

struct file_damage {
	bool torn; /* the file stops inside a chunk */
	uint64_t bad_chunks;
};

/* `name` is for messages. The caller keeps `fd`. */
int file_reader__open(int fd, const char *name, struct file_reader **reader);
void file_reader__close(struct file_reader *reader);

/*
 * Stops using the descriptor of a regular file, which the caller may then close. Each read opens
 * `path` again, unless `fd` is above 0 and can be used.
 */
int file_reader__let_go(struct file_reader *reader, const char *path, int fd);

/* Frees its buffers, and with them the last chunk. Only after file_reader__let_go. */
void file_reader__rest(struct file_reader *reader);

/* One for each host. */
const struct trace_header *file_reader__headers(const struct file_reader *reader);

/* Whether a file that starts with these bytes is one that weft wrote. */
bool file_reader__recognises(struct bytes start);

/* Returns 1 with a chunk and 0 at the end. A damaged chunk is passed over with a warning. */
int file_reader__next(struct file_reader *reader, struct chunk *chunk);

/* For a chunk that passed its checksum and still made no sense. */
void file_reader__reject(struct file_reader *reader, uint64_t offset);

struct file_damage file_reader__damage(const struct file_reader *reader);
