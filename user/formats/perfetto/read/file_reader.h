/* Reads a trace's header, then its chunks one by one, framed and checked. A pipe will do. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

#include "formats/perfetto/chunk.h"
#include "model/header.h"

struct file_reader;

struct chunk {
	struct bytes body; /* as it is stored; valid until the next chunk is read */
	enum codec_kind codec;
	struct chunk_place place;
	uint64_t offset; /* in the file */
};

/* Of the last two, only the offset is known. */
enum chunk_finding {
	NO_MORE_CHUNKS,
	CHUNK_FOUND,
	CHUNK_DAMAGED,
	CHUNK_TORN, /* the file stops inside it */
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

/*
 * Returns a chunk_finding or -errno, and prints nothing. It verifies the checksum, since only that
 * tells whether the next chunk begins where this one says.
 */
int file_reader__next(struct file_reader *reader, struct chunk *chunk);

/* Prints such an error, and returns it. */
int file_reader__report_failure(const struct file_reader *reader, int error);

/* False while a pipe is empty, so that a read might wait for long. */
bool file_reader__has_input(const struct file_reader *reader);
