/*
 * A file's chunks, decoded and in order. It reads ahead for a pool's threads, but nothing shows
 * that: names are interned, and damage and failures told, only when their chunk's turn comes.
 */
#pragma once

#include <sys/queue.h>

#include "formats/perfetto/read/decode_pool.h"

struct file_damage {
	bool torn; /* the file stops inside a chunk */
	uint64_t bad_chunks;
};

struct chunk_queue {
	struct file_reader *file;
	const char *name; /* for messages */
	struct names *names;
	/* Or NULL, so as not to read ahead. Change it only at the start. */
	struct decode_pool *pool;
	struct chunk_decoder own_decoder;
	STAILQ_HEAD(, queued_chunk) ahead;
	uint32_t ahead_count;
	bool has_read_all;
	size_t expected_bytes; /* of a decoded chunk */
	struct file_damage damage;
};

/* The caller keeps what it passes. */
void chunk_queue__init(struct chunk_queue *queue, struct file_reader *file, const char *name,
		       struct names *names, struct decode_pool *pool);
void chunk_queue__free(struct chunk_queue *queue);

/* Waits until no thread is at work on its chunks. */
void chunk_queue__settle(struct chunk_queue *queue);

/*
 * Returns 1 with a chunk in `out`, which must be empty, and 0 at the end. A damaged chunk is passed
 * over with a warning.
 */
int chunk_queue__next(struct chunk_queue *queue, struct decoded_chunk *out);
