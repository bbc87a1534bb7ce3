/*
 * Jobs that several threads work on at once, and that end in the order in which they were given.
 * The jobs lie in an array that the owner keeps, and go by their places in it. One thread at a time
 * is the owner, and makes every call.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_PIPELINE_THREADS 64

struct pipeline_config {
	const char *thread_name;
	/* Each starts once the others are all busy. With none, the owner works as it submits. */
	uint32_t thread_count;
	uint32_t depth; /* the length of the owner's array */
	/* `worker` is at most `thread_count`, and no two calls at once have the same. */
	void (*work)(void *context, uint32_t place, uint32_t worker);
	/* Or NULL, if the owner takes the jobs back. A worker calls it for one job at a time. */
	void (*finish)(void *context, uint32_t place);
	void *context;
};

struct pipeline;

/*
 * How many threads to give a stage: one for every `cpus_per_thread` CPUs that weft may run on, none
 * on a single CPU, and never more than `limit`. WEFT_THREADS stands in for the first two rules.
 */
uint32_t pipeline__thread_count(uint32_t cpus_per_thread, uint32_t limit);

/* Whether WEFT_THREADS asks for threads, so that a stage should use them even on a small host. */
bool pipeline__is_count_given(void);

/* Says what is wrong with WEFT_THREADS, which pipeline__thread_count would then ignore. */
int pipeline__check_environment(void);

/* NULL if out of memory. */
struct pipeline *pipeline__create(const struct pipeline_config *config);

/* Every job that was submitted is first worked on. */
void pipeline__destroy(struct pipeline *pipeline);

/* The place of the next job. It waits for one to be finished; without `finish` one must be free. */
uint32_t pipeline__vacancy(struct pipeline *pipeline);
void pipeline__submit(struct pipeline *pipeline);

/* Jobs that were submitted, and have not been finished or released. Any thread may ask. */
uint32_t pipeline__length(struct pipeline *pipeline);

/* Without `finish`: waits for the work on the oldest job, which is the owner's until released. */
uint32_t pipeline__take(struct pipeline *pipeline);
void pipeline__release(struct pipeline *pipeline);

/* With `finish`: waits until every job is finished. */
void pipeline__drain(struct pipeline *pipeline);
