#include "base/log.h"
#include "base/units.h"
#include "commands/stuck/answer.h"
#include "commands/stuck/sentences.h"
#include "model/wait.h"

#define INDENT 2
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* What is most likely to explain a hang comes first. */
enum urgency {
	URGENCY_LOCK,
	URGENCY_FULL_PIPE,
	URGENCY_HALTED,
	URGENCY_OTHER_HOLDER,
	URGENCY_RUNNING,
	URGENCY_OTHER,
};

/* Threads of one process, with one wait and one stack. */
struct group {
	struct seen_thread **threads;
	size_t count;
};

static enum urgency urgency_of(const struct seen_thread *thread)
{
	if (resource__is(thread->resource, RESOURCE_MUTEX) ||
	    resource__is(thread->resource, RESOURCE_GIL) ||
	    resource__is(thread->resource, RESOURCE_FILE_LOCK))
		return URGENCY_LOCK;
	if (resource__is(thread->resource, RESOURCE_PIPE) && thread->wait == WAIT_OUTPUT)
		return URGENCY_FULL_PIPE;
	if (thread->state == STATE_UNINTERRUPTIBLE || thread->state == STATE_STOPPED ||
	    thread->state == STATE_TRACED)
		return URGENCY_HALTED;
	if (thread->holders.count)
		return URGENCY_OTHER_HOLDER;
	return thread->resource || seen_thread__has_exited(thread) ? URGENCY_OTHER
								   : URGENCY_RUNNING;
}

static int compare_waits(const struct seen_thread *a, const struct seen_thread *b)
{
	const uint64_t pairs[][2] = {
		{ a->process->pid, b->process->pid },
		{ urgency_of(a), urgency_of(b) },
		{ a->resource ? a->resource->key : 0, b->resource ? b->resource->key : 0 },
		{ a->resource ? a->state : 0, b->resource ? b->state : 0 },
		{ a->resource ? a->wait : 0, b->resource ? b->wait : 0 },
		{ a->bond == BOND_TIMED, b->bond == BOND_TIMED },
		{ a->holders.count, b->holders.count },
		{ a->depth, b->depth },
	};
	int order = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pairs) && !order; i++)
		order = ORDER(pairs[i][0], pairs[i][1]);
	for (size_t i = 0; i < a->holders.count && !order; i++)
		order = ORDER(holder__id(&a->holders.items[i]), holder__id(&b->holders.items[i]));
	for (uint32_t i = 0; i < a->depth && !order; i++) {
		order = ORDER(a->frames[i].function->id, b->frames[i].function->id);
		if (!order)
			order = ORDER(a->frames[i].line, b->frames[i].line);
	}
	return order;
}

static int compare_threads(const void *left, const void *right)
{
	const struct seen_thread *a = *(struct seen_thread *const *)left;
	const struct seen_thread *b = *(struct seen_thread *const *)right;
	int order = compare_waits(a, b);

	return order ? order : ORDER(a->tid, b->tid);
}

/* The targets' come first, and the others process by process. */
static int compare_groups(const void *left, const void *right)
{
	const struct seen_thread *a = ((const struct group *)left)->threads[0];
	const struct seen_thread *b = ((const struct group *)right)->threads[0];
	int order = ORDER(a->process->is_target ? 0 : a->process->pid,
			  b->process->is_target ? 0 : b->process->pid);

	if (!order)
		order = ORDER(urgency_of(a), urgency_of(b));
	return order ? order : ORDER(a->tid, b->tid);
}

static void print_ring(const struct scene *scene, const struct wait_ring *ring)
{
	size_t count = ring->threads.count;
	bool has_timeout = false;

	printf("%s of %zu thread%s:\n", ring->is_deadlock ? "Deadlock" : "Ring", count,
	       count == 1 ? "" : "s");
	vector__for_each (&ring->threads, thread) {
		sentences__threads(scene, thread, 1, INDENT);
		has_timeout |= (*thread)->bond == BOND_TIMED;
	}
	if (!ring->is_deadlock)
		puts(has_timeout ? "  A timeout will break this ring."
				 : "  weft cannot tell whether anything else can end these waits.");
	putchar('\n');
}

static int print_groups(const struct scene *scene)
{
	AUTO_VECTOR struct seen_threads rest = { 0 };
	AUTO_VECTOR VECTOR(struct group) groups = { 0 };
	const struct seen_process *previous = NULL;

	vector__for_each (&scene->threads, thread)
		if (!(*thread)->is_in_ring && vector__append(&rest, *thread))
			return log__out_of_memory();
	vector__sort(&rest, compare_threads);
	vector__for_each (&rest, thread) {
		if (groups.count && compare_waits(thread[-1], *thread) == 0)
			vector__last(&groups)->count++;
		else if (vector__append(&groups, (struct group){ thread, 1 }))
			return log__out_of_memory();
	}
	vector__sort(&groups, compare_groups);
	vector__for_each (&groups, group) {
		const struct seen_process *process = group->threads[0]->process;

		if (!process->is_target && process != previous) {
			fputs(previous ? "\nOutside the targets, " : "Outside the targets, ",
			      stdout);
			sentences__process(process);
			puts(":");
		}
		sentences__threads(scene, group->threads, group->count,
				   process->is_target ? 0 : INDENT);
		previous = process;
	}
	if (groups.count)
		putchar('\n');
	return 0;
}

static void print_totals(const struct scene *scene)
{
	size_t waiting = 0, running = 0, in_futexes = 0;

	vector__for_each (&scene->threads, thread) {
		if (!(*thread)->process->is_target || seen_thread__has_exited(*thread))
			continue;
		in_futexes += resource__is((*thread)->resource, RESOURCE_FUTEX);
		if ((*thread)->resource)
			waiting++;
		else
			running++;
	}
	printf("The targets' threads: %s waiting, %s running.%s\n", units__count(waiting).text,
	       units__count(running).text, scene->rings.count ? "" : " No deadlock was found.");
	if (!scene->rings.count && in_futexes > 1)
		printf("%s wait in futexes with no known holder, where a deadlock would not "
		       "show.\n",
		       units__count(in_futexes).text);
	if (scene->unreadable_processes)
		printf("The descriptors of %u process%s could not be read, so holders may be "
		       "missing.\n",
		       scene->unreadable_processes, scene->unreadable_processes == 1 ? "" : "es");
}

int answer__print_text(const struct scene *scene)
{
	int error;

	vector__for_each (&scene->rings, ring)
		print_ring(scene, ring);
	error = print_groups(scene);
	if (!error)
		print_totals(scene);
	return error;
}
