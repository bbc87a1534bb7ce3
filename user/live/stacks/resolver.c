#include "live/stacks/resolver.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "live/left_out.h"
#include "live/stacks/naming.h"

/* Stacks are refused first, so that there is always room to hear of a process's end. */
#define STACK_BACKLOG_BYTES (32 * MIB)
#define MAPPING_BACKLOG_BYTES (48 * MIB)
#define REMOVAL_BACKLOG_BYTES (96 * MIB)

enum job_kind {
	JOB_ADD_PROCESS,
	JOB_REMOVE_PROCESS,
	JOB_MAPPING,
	JOB_STACK,
};

struct job {
	struct job *next;
	enum job_kind kind;
	size_t size;
	struct sample_facts facts;
	alignas(8) char data[];
};

struct job_list {
	struct job *first, *last;
};

struct resolver {
	struct namer namer; /* the thread's own */
	int64_t boot_offset_ns;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job_list waiting, done;
	size_t backlog; /* of waiting jobs and the one in hand */
	bool closing;
};

static void append(struct job_list *list, struct job *job)
{
	job->next = NULL;
	if (list->first)
		list->last->next = job;
	else
		list->first = job;
	list->last = job;
}

static struct job *new_job(enum job_kind kind, const void *data, size_t size)
{
	struct job *job = malloc(sizeof(*job) + size);

	if (job) {
		*job = (struct job){ .kind = kind, .size = sizeof(*job) + size };
		memcpy(job->data, data, size);
	}
	return job;
}

/* Records have the kernel's boot time, which a time namespace does not shift. */
static int64_t own_boot_offset_ns(void)
{
	char text[128];
	char *seconds, *nanoseconds;
	int64_t offset_ns;

	io__read_file("/proc/self/timens_offsets", text, sizeof(text));
	seconds = strstr(text, "boottime");
	if (!seconds)
		return 0;
	offset_ns = strtoll(seconds + strlen("boottime"), &nanoseconds, 10) * (int64_t)NS_PER_S;
	return offset_ns + strtoll(nanoseconds, NULL, 10);
}

static void add_mapping(struct resolver *resolver, const struct record_mapping *record)
{
	uint64_t made_ns = record->head.ts + (uint64_t)resolver->boot_offset_ns;
	uint64_t age_ns = clock__now(CLOCK_BOOTTIME) - made_ns;
	struct code_mapping mapping = {
		.start = record->start,
		.size = record->size,
		.file_offset = record->file_offset,
		.inode = record->inode,
		.path = record->path,
		.made_ns = clock__now(CLOCK_REALTIME) - age_ns,
	};

	address_spaces__map(&resolver->namer.spaces, record->head.tid, &mapping);
}

/* Returns a job that holds the resolved stack, if there is one. */
static struct job *do_job(struct resolver *resolver, const struct job *job)
{
	struct namer *namer = &resolver->namer;
	const struct buffer *resolved;

	switch (job->kind) {
	case JOB_ADD_PROCESS:
		address_spaces__add(&namer->spaces, (const void *)job->data);
		break;
	case JOB_REMOVE_PROCESS:
		address_spaces__remove(&namer->spaces, *(const uint32_t *)job->data);
		break;
	case JOB_MAPPING:
		add_mapping(resolver, (const void *)job->data);
		break;
	case JOB_STACK:
		resolved = namer__resolve(namer, &job->facts, (const void *)job->data);
		return resolved ? new_job(JOB_STACK, resolved->data, resolved->size) : NULL;
	}
	return NULL;
}

static void *run(void *argument)
{
	struct resolver *resolver = argument;

	pthread_mutex_lock(&resolver->lock);
	while (!resolver->closing) {
		struct job *job = resolver->waiting.first, *result;

		if (!job) {
			pthread_cond_broadcast(&resolver->changed);
			pthread_cond_wait(&resolver->changed, &resolver->lock);
			continue;
		}
		resolver->waiting.first = job->next;
		pthread_mutex_unlock(&resolver->lock);
		result = do_job(resolver, job);
		pthread_mutex_lock(&resolver->lock);
		if (result)
			append(&resolver->done, result);
		resolver->backlog -= job->size;
		free(job);
	}
	pthread_mutex_unlock(&resolver->lock);
	return NULL;
}

int resolver__create(bool use_unwind_tables, bool withhold_paths, struct resolver **created)
{
	struct resolver *resolver = calloc(1, sizeof(*resolver));
	int error;

	if (!resolver)
		return log__out_of_memory();
	resolver->namer = namer__create(use_unwind_tables, withhold_paths);
	resolver->boot_offset_ns = own_boot_offset_ns();
	pthread_mutex_init(&resolver->lock, NULL);
	pthread_cond_init(&resolver->changed, NULL);
	error = thread__start("weft-symbols", run, resolver, &resolver->thread);
	if (error)
		free(resolver);
	else
		*created = resolver;
	return error;
}

static void free_jobs(struct job *job)
{
	for (struct job *next; job; job = next) {
		next = job->next;
		free(job);
	}
}

void resolver__destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	pthread_mutex_lock(&resolver->lock);
	resolver->closing = true;
	pthread_cond_broadcast(&resolver->changed);
	pthread_mutex_unlock(&resolver->lock);
	pthread_join(resolver->thread, NULL);
	free_jobs(resolver->waiting.first);
	free_jobs(resolver->done.first);
	namer__free(&resolver->namer);
	free(resolver);
}

static bool post(struct resolver *resolver, struct job *job, size_t backlog_limit)
{
	bool fits;

	pthread_mutex_lock(&resolver->lock);
	fits = job && resolver->backlog < backlog_limit;
	if (fits) {
		resolver->backlog += job->size;
		append(&resolver->waiting, job);
		pthread_cond_broadcast(&resolver->changed);
	}
	pthread_mutex_unlock(&resolver->lock);
	if (!fits)
		free(job);
	return fits;
}

void resolver__add_process(struct resolver *resolver, const struct sampled_process *process)
{
	post(resolver, new_job(JOB_ADD_PROCESS, process, sizeof(*process)), MAPPING_BACKLOG_BYTES);
}

void resolver__remove_process(struct resolver *resolver, uint32_t pid)
{
	post(resolver, new_job(JOB_REMOVE_PROCESS, &pid, sizeof(pid)), REMOVAL_BACKLOG_BYTES);
}

void resolver__add_mapping(struct resolver *resolver, const struct record_mapping *mapping)
{
	size_t size = sizeof(*mapping) + strlen(mapping->path) + 1;

	if (!post(resolver, new_job(JOB_MAPPING, mapping, size), MAPPING_BACKLOG_BYTES))
		left_out__add(OMITTED_MAPPINGS, 1);
}

bool resolver__submit(struct resolver *resolver, const struct sample_facts *facts,
		      const struct record_stack *stack, size_t size)
{
	struct job *job = new_job(JOB_STACK, stack, size);

	if (job)
		job->facts = *facts;
	return post(resolver, job, STACK_BACKLOG_BYTES);
}

void resolver__collect(struct resolver *resolver, bool all,
		       void (*take)(void *context, const struct resolved_stack *stack),
		       void *context)
{
	struct job *done;

	pthread_mutex_lock(&resolver->lock);
	while (all && resolver->backlog)
		pthread_cond_wait(&resolver->changed, &resolver->lock);
	done = resolver->done.first;
	resolver->done.first = NULL;
	pthread_mutex_unlock(&resolver->lock);
	for (const struct job *job = done; job; job = job->next)
		take(context, (const void *)job->data);
	free_jobs(done);
}
