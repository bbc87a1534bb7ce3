#include "formats/perfetto/read/decode_pool.h"

#define CPUS_PER_THREAD 2

static void work(void *context, uint32_t place, uint32_t worker)
{
	struct decode_pool *pool = context;
	struct decode_job *job = pool->jobs[place];

	job->error =
		chunk_decoder__run(&pool->workers[worker], &job->chunk, job->draft, &job->decoded);
	buffer__free(&job->body);
}

uint32_t decode_pool__thread_count(struct decode_pool *pool)
{
	if (!pool->is_set_up) {
		pool->is_set_up = true;
		pool->thread_count = pipeline__thread_count(CPUS_PER_THREAD, MAX_DECODE_THREADS);
		pool->pipeline = pipeline__create(&(struct pipeline_config){
			.thread_name = "weft-decode",
			.thread_count = pool->thread_count,
			.depth = MAX_POOL_JOBS,
			.work = work,
			.context = pool,
		});
	}
	return pool->pipeline ? pool->thread_count : 0;
}

/* It may be any reader's. */
static void give_back_oldest(struct decode_pool *pool)
{
	pool->jobs[pipeline__take(pool->pipeline)]->is_in_pool = false;
	pipeline__release(pool->pipeline);
}

void decode_pool__submit(struct decode_pool *pool, struct decode_job *job)
{
	if (pipeline__length(pool->pipeline) == MAX_POOL_JOBS)
		give_back_oldest(pool);
	job->is_in_pool = true;
	pool->jobs[pipeline__vacancy(pool->pipeline)] = job;
	pipeline__submit(pool->pipeline);
}

void decode_pool__wait(struct decode_pool *pool, struct decode_job *job)
{
	while (job->is_in_pool)
		give_back_oldest(pool);
}

void decode_pool__free(struct decode_pool *pool)
{
	pipeline__destroy(pool->pipeline);
	for (size_t i = 0; i < ARRAY_SIZE(pool->workers); i++)
		chunk_decoder__free(&pool->workers[i]);
	*pool = (struct decode_pool){ 0 };
}
