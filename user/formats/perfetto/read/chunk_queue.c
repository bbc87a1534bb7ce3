#include "formats/perfetto/read/chunk_queue.h"

#include <inttypes.h>

#include "base/log.h"

/* For all the readers of a pool. One that has a chunk ahead already may use only half. */
#define AHEAD_BUDGET_BYTES (32 * MIB)
#define MIN_EXPECTED_BYTES MIB

struct queued_chunk {
	STAILQ_ENTRY(queued_chunk) link;
	int found; /* what file_reader__next gave */
	size_t promised_bytes;
	struct decode_job job;
};

void chunk_queue__init(struct chunk_queue *queue, struct file_reader *file, const char *name,
		       struct names *names, struct decode_pool *pool)
{
	*queue = (struct chunk_queue){ .file = file, .name = name, .names = names, .pool = pool };
	STAILQ_INIT(&queue->ahead);
}

static void free_queued(struct queued_chunk *queued)
{
	buffer__free(&queued->job.body);
	names__destroy(queued->job.draft);
	decoded_chunk__free(&queued->job.decoded);
	free(queued);
}

static struct queued_chunk *take_first(struct chunk_queue *queue)
{
	struct queued_chunk *first = STAILQ_FIRST(&queue->ahead);

	STAILQ_REMOVE_HEAD(&queue->ahead, link);
	queue->ahead_count--;
	queue->pool->promised_bytes -= first->promised_bytes;
	decode_pool__wait(queue->pool, &first->job);
	return first;
}

void chunk_queue__free(struct chunk_queue *queue)
{
	while (queue->ahead_count)
		free_queued(take_first(queue));
	chunk_decoder__free(&queue->own_decoder);
}

void chunk_queue__settle(struct chunk_queue *queue)
{
	struct queued_chunk *queued;

	STAILQ_FOREACH (queued, &queue->ahead, link)
		decode_pool__wait(queue->pool, &queued->job);
}

static bool may_read_ahead(struct chunk_queue *queue)
{
	size_t budget = queue->ahead_count ? AHEAD_BUDGET_BYTES / 2 : AHEAD_BUDGET_BYTES;
	uint32_t threads;

	if (!queue->pool || queue->has_read_all)
		return false;
	threads = decode_pool__thread_count(queue->pool);
	return queue->ahead_count < threads &&
	       queue->pool->promised_bytes + queue->expected_bytes <= budget &&
	       file_reader__has_input(queue->file);
}

static int submit(struct chunk_queue *queue, struct decode_job *job)
{
	job->draft = names__create_draft(queue->names);
	if (!job->draft || buffer__append(&job->body, job->chunk.body.data, job->chunk.body.size))
		return -ENOMEM;
	job->chunk.body = bytes__of(&job->body);
	decode_pool__submit(queue->pool, job);
	return CHUNK_FOUND;
}

static void read_ahead(struct chunk_queue *queue)
{
	struct queued_chunk *queued;

	while (may_read_ahead(queue) && (queued = calloc(1, sizeof(*queued)))) {
		queued->found = file_reader__next(queue->file, &queued->job.chunk);
		if (queued->found == CHUNK_FOUND)
			queued->found = submit(queue, &queued->job);
		queue->has_read_all = queued->found <= 0;
		queued->promised_bytes = queue->expected_bytes;
		queue->pool->promised_bytes += queued->promised_bytes;
		queue->ahead_count++;
		STAILQ_INSERT_TAIL(&queue->ahead, queued, link);
	}
}

/* These two fill in the job, and return what file_reader__next gave. */

static int take_from_pool(struct chunk_queue *queue, struct decode_job *job)
{
	struct queued_chunk *first = take_first(queue);
	int found = first->found;

	job->chunk.offset = first->job.chunk.offset;
	job->error = first->job.error;
	job->decoded = first->job.decoded;
	first->job.decoded = (struct decoded_chunk){ 0 };
	/* A chunk that turns out to be damaged has interned names too, if it is decoded here. */
	if (found == CHUNK_FOUND && job->error)
		names__commit(first->job.draft);
	else if (found == CHUNK_FOUND)
		decoded_chunk__adopt_names(&job->decoded, first->job.draft);
	free_queued(first);
	return found;
}

static int take_from_file(struct chunk_queue *queue, struct decode_job *job)
{
	int found = file_reader__next(queue->file, &job->chunk);

	if (found == CHUNK_FOUND)
		job->error = chunk_decoder__run(&queue->own_decoder, &job->chunk, queue->names,
						&job->decoded);
	return found;
}

/* Sizes vary, as among the hosts of a merged trace, so a large one is forgotten slowly. */
static void note_size(struct chunk_queue *queue, const struct decoded_chunk *chunk)
{
	size_t bytes = MAX(decoded_chunk__size(chunk), MIN_EXPECTED_BYTES);

	queue->expected_bytes = MAX(bytes, queue->expected_bytes - queue->expected_bytes / 8);
}

int chunk_queue__next(struct chunk_queue *queue, struct decoded_chunk *out)
{
	for (;;) {
		struct decode_job job = { 0 };
		int found = queue->ahead_count ? take_from_pool(queue, &job)
					       : take_from_file(queue, &job);

		if (found == CHUNK_FOUND && !job.error) {
			*out = job.decoded;
			note_size(queue, out);
			read_ahead(queue);
			return 1;
		}
		decoded_chunk__free(&job.decoded);
		if (found <= 0)
			return found ? file_reader__report_failure(queue->file, found) : 0;
		if (job.error && job.error != -EBADMSG)
			return job.error;
		if (found == CHUNK_TORN) {
			queue->damage.torn = true;
			continue;
		}
		queue->damage.bad_chunks++;
		log__warn("%s is damaged at byte %" PRIu64 "; the chunk there is left out",
			  queue->name, job.chunk.offset);
	}
}
