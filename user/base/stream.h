/* Reads a file that may be compressed with gzip or zstd, and lets the reader look ahead. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Real traces shrink 10 to 200 times. */
#define MAX_EXPANSION 2000
#define STREAM_BLOCK_BYTES ((size_t)128 * 1024)

struct stream {
	const char *name;
	struct buffer window; /* the bytes from `offset` on */
	uint64_t offset;
	bool has_ended;
	bool is_torn; /* the compressed data stops in the middle */
	bool is_compressed;
	struct stream_input *input;
};

/* Reads from where `fd` is. The caller keeps it. These print any failure. */
int stream__open(struct stream *stream, int fd, const char *name);
void stream__close(struct stream *stream);

/*
 * Lets a pipe be read again too, by copying it to a temporary file. Call it before looking further
 * ahead than STREAM_BLOCK_BYTES.
 */
int stream__allow_rewind(struct stream *stream);
int stream__rewind(struct stream *stream);

/* Refuses the file if `expanded` bytes, made from what has been read of it, are too many. */
int stream__check_expansion(const struct stream *stream, uint64_t expanded);

/* The name of the codec or archive that these bytes start like, or NULL. */
const char *stream__packing(struct bytes start);

/* Makes the window hold `size` bytes, or all that is left. */
int stream__fill(struct stream *stream, size_t size);

/* Drops bytes from the front of the window. */
void stream__skip(struct stream *stream, size_t size);
