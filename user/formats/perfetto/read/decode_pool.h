/*
 * Threads that decode chunks before they are needed, for any number of readers. One thread makes
 * every call.
 */
#pragma once

#include "base/pipeline.h"
#include "formats/perfetto/read/chunk_decoder.h"

/* Decoding is about a third of a report's work, so more threads would only wait. */
#define MAX_DECODE_THREADS 4
#define MAX_POOL_JOBS 32

struct decode_job {
	struct chunk chunk;
	struct buffer body;  /* what `chunk` points to */
	struct names *draft; /* of the reader's names */
	struct decoded_chunk decoded;
	int error; /* as chunk_decoder__run gives it */
	bool is_in_pool;
};

/* A zeroed struct is ready. It has no threads until the first job. */
struct decode_pool {
	size_t promised_bytes; /* what the readers expect their jobs to take */
	bool is_set_up;
	uint32_t thread_count;
	struct pipeline *pipeline;
	struct decode_job *jobs[MAX_POOL_JOBS];
	struct chunk_decoder workers[MAX_DECODE_THREADS + 1];
};

/* With none, it takes no jobs. */
uint32_t decode_pool__thread_count(struct decode_pool *pool);

/* The caller keeps the job, and must wait for it before using or freeing it. */
void decode_pool__submit(struct decode_pool *pool, struct decode_job *job);
void decode_pool__wait(struct decode_pool *pool, struct decode_job *job);

/* After every job has been waited for. */
void decode_pool__free(struct decode_pool *pool);
