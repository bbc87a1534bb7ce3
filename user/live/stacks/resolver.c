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
/* Stacks that have waited are let go at the collector's pace, and between other jobs. */
#define MAX_RELEASED_BYTES (4 * MIB)
#define RELEASES_PER_TURN 32

enum job_kind {
	JOB_ADD_PROCESS,
	JOB_REMOVE_PROCESS,
	JOB_MAPPING,
	JOB_CODE,
	JOB_STACK,
	JOB_TIME,
	JOB_END,
};

struct removal {
	uint32_t pid;
	uint64_t ts;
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
	struct namer namer; /* the thread's own, like the next */
	struct late_naming late;
	int64_t boot_offset_ns;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job_list waiting, done;
	size_t backlog;	       /* of waiting jobs and the one in hand */
	size_t released_bytes; /* of the done stacks that had to wait */
	bool may_release;      /* stacks that have waited may be ready */
	bool holds_stacks;
	uint64_t passed_ns;		      /* by the last JOB_TIME */
	uint64_t done_until, collected_until; /* every stack by then has got that far */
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
		.device = MAPPED_DEVICE(record->major, record->minor),
		.path = record->path,
		.made_ns = clock__now(CLOCK_REALTIME) - age_ns,
	};

	address_spaces__map(&resolver->namer.spaces, record->head.tid, &mapping);
}

static struct jit_code *jit_code_of(const struct resolver *resolver, uint32_t pid)
{
	const struct address_space *space = idmap__get(&resolver->namer.spaces.by_pid, pid);

	return space ? space->jit : NULL;
}

static void remove_process(struct resolver *resolver, const struct removal *removal)
{
	late_naming__end_process(&resolver->late, jit_code_of(resolver, removal->pid), removal->ts);
	address_spaces__remove(&resolver->namer.spaces, removal->pid);
}

static void add_result(struct job_list *results, struct bytes stack)
{
	struct job *job = stack.size ? new_job(JOB_STACK, stack.data, stack.size) : NULL;

	if (job)
		append(results, job);
}

static void resolve(struct resolver *resolver, const struct job *job, struct job_list *results)
{
	const struct buffer *stack =
		namer__resolve(&resolver->namer, &job->facts, (const void *)job->data);

	if (stack)
		add_result(results,
			   late_naming__add(&resolver->late, jit_code_of(resolver, job->facts.pid),
					    bytes__of(stack)));
}

static void do_job(struct resolver *resolver, const struct job *job, struct job_list *results)
{
	switch (job->kind) {
	case JOB_ADD_PROCESS:
		address_spaces__add(&resolver->namer.spaces, (const void *)job->data);
		break;
	case JOB_REMOVE_PROCESS:
		remove_process(resolver, (const void *)job->data);
		break;
	case JOB_MAPPING:
		add_mapping(resolver, (const void *)job->data);
		break;
	case JOB_CODE:
		python_codes__add(&resolver->namer.user.codes, job->facts.pid,
				  (const void *)job->data);
		break;
	case JOB_STACK:
		resolve(resolver, job, results);
		break;
	case JOB_TIME:
		resolver->passed_ns = *(const uint64_t *)job->data;
		late_naming__pass_time(&resolver->late, resolver->passed_ns);
		break;
	case JOB_END:
		late_naming__end(&resolver->late);
		break;
	}
}

/* Returns whether there may be more. */
static bool release_some(struct resolver *resolver, struct job_list *results, size_t *bytes)
{
	for (int i = 0; i < RELEASES_PER_TURN; i++) {
		struct bytes stack;

		if (!late_naming__next(&resolver->late, &stack))
			return false;
		add_result(results, stack);
		*bytes += stack.size;
	}
	return true;
}

/* Does the next job, if any, and lets some stacks go. It has the lock before and after. */
static void take_turn(struct resolver *resolver, bool has_room)
{
	AUTO_FREE struct job *job = resolver->waiting.first;
	struct job_list results = { 0 };
	size_t released_bytes = 0;
	bool may_release = true;

	if (job)
		resolver->waiting.first = job->next;
	pthread_mutex_unlock(&resolver->lock);
	if (job)
		do_job(resolver, job, &results);
	if (has_room)
		may_release = release_some(resolver, &results, &released_bytes);
	pthread_mutex_lock(&resolver->lock);
	resolver->released_bytes += released_bytes;
	for (struct job *result = results.first, *next; result; result = next) {
		next = result->next;
		append(&resolver->done, result);
	}
	resolver->backlog -= job ? job->size : 0;
	resolver->may_release = may_release;
	resolver->holds_stacks = late_naming__holds_any(&resolver->late);
	if (!resolver->holds_stacks)
		resolver->done_until = MAX(resolver->done_until, resolver->passed_ns);
}

static void *run(void *argument)
{
	struct resolver *resolver = argument;

	pthread_mutex_lock(&resolver->lock);
	while (!resolver->closing) {
		bool has_room = resolver->released_bytes < MAX_RELEASED_BYTES;

		if (resolver->waiting.first || (resolver->may_release && has_room)) {
			take_turn(resolver, has_room);
		} else {
			pthread_cond_broadcast(&resolver->changed);
			pthread_cond_wait(&resolver->changed, &resolver->lock);
		}
	}
	pthread_mutex_unlock(&resolver->lock);
	return NULL;
}

int resolver__create(bool use_unwind_tables, const struct late_naming_config *naming,
		     struct resolver **created)
{
	struct resolver *resolver = calloc(1, sizeof(*resolver));
	int error;

	if (!resolver)
		return log__out_of_memory();
	resolver->namer = namer__create(use_unwind_tables, naming->withhold_paths);
	resolver->late.config = *naming;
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
	late_naming__free(&resolver->late);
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

void resolver__remove_process(struct resolver *resolver, uint32_t pid, uint64_t now)
{
	struct removal removal = { pid, now };

	post(resolver, new_job(JOB_REMOVE_PROCESS, &removal, sizeof(removal)),
	     REMOVAL_BACKLOG_BYTES);
}

void resolver__add_mapping(struct resolver *resolver, const struct record_mapping *mapping)
{
	size_t size = sizeof(*mapping) + strlen(mapping->path) + 1;

	if (!post(resolver, new_job(JOB_MAPPING, mapping, size), MAPPING_BACKLOG_BYTES))
		left_out__add(OMITTED_MAPPINGS, 1);
}

void resolver__add_code(struct resolver *resolver, uint32_t pid, const struct record_code *code)
{
	struct job *job = new_job(JOB_CODE, code, CODE_HEAD_SIZE + code->table_size);

	if (job)
		job->facts.pid = pid;
	if (!post(resolver, job, MAPPING_BACKLOG_BYTES))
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

uint64_t resolver__pass_time(struct resolver *resolver, uint64_t now)
{
	bool is_idle;

	pthread_mutex_lock(&resolver->lock);
	is_idle = !resolver->backlog && !resolver->holds_stacks && !resolver->done.first;
	pthread_mutex_unlock(&resolver->lock);
	if (is_idle)
		resolver->collected_until = now;
	else
		post(resolver, new_job(JOB_TIME, &now, sizeof(now)), MAPPING_BACKLOG_BYTES);
	return resolver->collected_until;
}

/* It is called with the lock, and gives that up. */
static void hand_over(struct resolver *resolver, struct stack_taker taker)
{
	struct job *done = resolver->done.first;

	resolver->done.first = NULL;
	resolver->released_bytes = 0;
	resolver->collected_until = MAX(resolver->collected_until, resolver->done_until);
	if (resolver->may_release)
		pthread_cond_broadcast(&resolver->changed);
	pthread_mutex_unlock(&resolver->lock);
	for (const struct job *job = done; job; job = job->next)
		taker.take(taker.context, (const void *)job->data);
	free_jobs(done);
}

void resolver__collect(struct resolver *resolver, bool all, struct stack_taker taker)
{
	pthread_mutex_lock(&resolver->lock);
	while (all && resolver->backlog)
		pthread_cond_wait(&resolver->changed, &resolver->lock);
	hand_over(resolver, taker);
}

uint64_t resolver__finish(struct resolver *resolver, struct stack_taker taker)
{
	bool is_busy = true;

	post(resolver, new_job(JOB_END, "", 0), SIZE_MAX);
	while (is_busy) {
		pthread_mutex_lock(&resolver->lock);
		while ((is_busy = resolver->backlog || resolver->may_release) &&
		       !resolver->done.first)
			pthread_cond_wait(&resolver->changed, &resolver->lock);
		hand_over(resolver, taker);
	}
	return late_naming__conclude(&resolver->late);
}
