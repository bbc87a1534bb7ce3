#include "base/pipeline.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

#define THREADS_VARIABLE "WEFT_THREADS"

struct pipeline {
	struct pipeline_config config;
	pthread_t threads[MAX_PIPELINE_THREADS];
	uint32_t started;

	pthread_mutex_t lock;
	pthread_cond_t has_work, has_progress;
	uint64_t submitted, begun, ended; /* jobs since the start */
	uint32_t numbered, idle;	  /* threads */
	bool is_finishing, is_closing;
	bool is_worked[]; /* by place */
};

static bool parse_thread_count(const char *text, uint64_t *count)
{
	return units__parse_count(text, count) == 0 && *count <= MAX_PIPELINE_THREADS;
}

int pipeline__check_environment(void)
{
	const char *text = getenv(THREADS_VARIABLE);
	uint64_t count;

	if (!text || !text[0] || parse_thread_count(text, &count))
		return 0;
	return log__fail(EINVAL, THREADS_VARIABLE ": '%s' is not a number from 0 to %d", text,
			 MAX_PIPELINE_THREADS);
}

static uint32_t count_usable_cpus(void)
{
	cpu_set_t usable;

	/* That fails only if the machine has more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(usable), &usable))
		return CPU_SETSIZE;
	return (uint32_t)CPU_COUNT(&usable);
}

uint32_t pipeline__thread_count(uint32_t cpus_per_thread, uint32_t limit)
{
	const char *text = getenv(THREADS_VARIABLE);
	uint32_t cpus = count_usable_cpus();
	uint64_t count;

	if (!text || !parse_thread_count(text, &count))
		count = cpus > 1 ? MIN(cpus / cpus_per_thread, MAX_PIPELINE_THREADS) : 0;
	return (uint32_t)MIN(count, limit);
}

bool pipeline__is_count_given(void)
{
	const char *text = getenv(THREADS_VARIABLE);
	uint64_t count;

	return text && parse_thread_count(text, &count) && count;
}

struct pipeline *pipeline__create(const struct pipeline_config *config)
{
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline) + config->depth * sizeof(bool));

	if (!pipeline)
		return NULL;
	pipeline->config = *config;
	pipeline->config.thread_count = MIN(config->thread_count, MAX_PIPELINE_THREADS);
	pthread_mutex_init(&pipeline->lock, NULL);
	pthread_cond_init(&pipeline->has_work, NULL);
	pthread_cond_init(&pipeline->has_progress, NULL);
	return pipeline;
}

static uint32_t place_of(const struct pipeline *pipeline, uint64_t job)
{
	return (uint32_t)(job % pipeline->config.depth);
}

/* From here to run(), each is called with the lock, and lets go of it while a job is in hand. */

static void end_oldest(struct pipeline *pipeline)
{
	pipeline->is_worked[place_of(pipeline, pipeline->ended++)] = false;
}

/* Whoever is finishing one job goes on to those after it, so no other worker has to wait. */
static void finish_in_order(struct pipeline *pipeline)
{
	if (pipeline->is_finishing)
		return;
	pipeline->is_finishing = true;
	while (pipeline->is_worked[place_of(pipeline, pipeline->ended)]) {
		uint32_t place = place_of(pipeline, pipeline->ended);

		pthread_mutex_unlock(&pipeline->lock);
		pipeline->config.finish(pipeline->config.context, place);
		pthread_mutex_lock(&pipeline->lock);
		end_oldest(pipeline);
		pthread_cond_signal(&pipeline->has_progress);
	}
	pipeline->is_finishing = false;
}

static void work_on_next(struct pipeline *pipeline, uint32_t worker)
{
	uint64_t job = pipeline->begun++;

	pthread_mutex_unlock(&pipeline->lock);
	pipeline->config.work(pipeline->config.context, place_of(pipeline, job), worker);
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_worked[place_of(pipeline, job)] = true;
	if (pipeline->config.finish)
		finish_in_order(pipeline);
	else if (job == pipeline->ended)
		pthread_cond_signal(&pipeline->has_progress);
}

static void *run(void *argument)
{
	struct pipeline *pipeline = argument;
	uint32_t worker;

	pthread_mutex_lock(&pipeline->lock);
	worker = pipeline->numbered++;
	while (!pipeline->is_closing || pipeline->begun < pipeline->submitted) {
		if (pipeline->begun < pipeline->submitted) {
			work_on_next(pipeline, worker);
			continue;
		}
		pipeline->idle++;
		pthread_cond_wait(&pipeline->has_work, &pipeline->lock);
		pipeline->idle--;
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

/* A thread that cannot be had costs only speed, so it is no error. */
static void add_thread(struct pipeline *pipeline)
{
	pthread_t *thread = &pipeline->threads[pipeline->started];

	if (pthread_create(thread, NULL, run, pipeline))
		return;
	pthread_setname_np(*thread, pipeline->config.thread_name);
	pipeline->started++;
}

uint32_t pipeline__vacancy(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	while (pipeline->submitted - pipeline->ended == pipeline->config.depth)
		pthread_cond_wait(&pipeline->has_progress, &pipeline->lock);
	pthread_mutex_unlock(&pipeline->lock);
	return place_of(pipeline, pipeline->submitted);
}

void pipeline__submit(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	if (++pipeline->submitted - pipeline->begun > pipeline->idle &&
	    pipeline->started < pipeline->config.thread_count)
		add_thread(pipeline);
	if (!pipeline->started)
		work_on_next(pipeline, pipeline->config.thread_count);
	pthread_mutex_unlock(&pipeline->lock);
	pthread_cond_signal(&pipeline->has_work);
}

uint32_t pipeline__length(struct pipeline *pipeline)
{
	uint64_t length;

	pthread_mutex_lock(&pipeline->lock);
	length = pipeline->submitted - pipeline->ended;
	pthread_mutex_unlock(&pipeline->lock);
	return (uint32_t)length;
}

uint32_t pipeline__take(struct pipeline *pipeline)
{
	uint32_t place = place_of(pipeline, pipeline->ended);

	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->is_worked[place])
		pthread_cond_wait(&pipeline->has_progress, &pipeline->lock);
	pthread_mutex_unlock(&pipeline->lock);
	return place;
}

void pipeline__release(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	end_oldest(pipeline);
	pthread_mutex_unlock(&pipeline->lock);
}

void pipeline__drain(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	while (pipeline->ended < pipeline->submitted)
		pthread_cond_wait(&pipeline->has_progress, &pipeline->lock);
	pthread_mutex_unlock(&pipeline->lock);
}

void pipeline__destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_closing = true;
	pthread_mutex_unlock(&pipeline->lock);
	pthread_cond_broadcast(&pipeline->has_work);
	for (uint32_t i = 0; i < pipeline->started; i++)
		pthread_join(pipeline->threads[i], NULL);
	free(pipeline);
}
