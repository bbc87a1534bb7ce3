#include "commands/stuck/inquiry.h"

#include "base/log.h"
#include "base/proc.h"
#include "commands/stuck/holders.h"
#include "commands/stuck/look.h"
#include "commands/stuck/wait_rings.h"

/* The steps along a chain of holders outside the targets. */
#define MAX_OUTSIDE_LOOKS 16

/* The holders that nothing is known of yet. */
static struct new_targets select_outsiders(struct scene *scene)
{
	struct new_targets outsiders = { 0 };
	struct seen_process *process;

	idmap__for_each (&scene->processes_by_pid, process) {
		if (process->was_asked_for || process->was_looked_at ||
		    process->pid == (uint32_t)getpid() || outsiders.count == MAX_TARGET_PIDS)
			continue;
		process->was_asked_for = true;
		outsiders.pids[outsiders.count++] = process->pid;
	}
	return outsiders;
}

static int follow_holders(struct scene *scene, struct capture *capture, bool searches_all)
{
	for (int looks = 0;; looks++) {
		struct new_targets outsiders;
		int error;

		if (holders__find(scene, searches_all))
			return log__out_of_memory();
		outsiders = select_outsiders(scene);
		if (!outsiders.count || looks == MAX_OUTSIDE_LOOKS)
			return 0;
		capture__retarget(capture, &outsiders);
		error = look__take(scene, capture, false);
		if (error)
			return error;
	}
}

/* Whether the descriptors that were found are all that the kernel counts for that end. */
static bool has_all_ends(struct capture *capture, const struct seen_thread *waiter)
{
	struct idmap descriptions = { 0 };
	struct pipe_end_count count = { 0 };
	uint64_t references = 0;
	bool is_known = true;

	for (size_t i = 0; i < waiter->other_ends.count && is_known; i++) {
		const struct claim *end = &waiter->other_ends.items[i];

		count = (struct pipe_end_count){ .visible_tid = proc__live_thread(end->pid),
						 .fd = end->fd };
		is_known = capture__count_pipe_end(capture, &count) == 0 && count.description;
		if (!is_known || idmap__get(&descriptions, count.description))
			continue;
		references += count.references;
		is_known = idmap__put(&descriptions, count.description, (void *)end) == 0;
	}
	is_known &=
		descriptions.count == (waiter->wait == WAIT_OUTPUT ? count.readers : count.writers);
	idmap__clear(&descriptions, NULL);
	return is_known && references == waiter->other_ends.count;
}

/* A daemon that has left its family may still have a pipe. Only a ring is worth the counting. */
static int find_rings(struct scene *scene, struct capture *capture, bool *lacks_holders)
{
	if (wait_rings__find(scene))
		return log__out_of_memory();
	vector__for_each (&scene->threads, item) {
		struct seen_thread *thread = *item;

		if (!thread->is_trapped || thread->resource->kind != RESOURCE_PIPE ||
		    has_all_ends(capture, thread))
			continue;
		thread->bond = BOND_UNCHECKED;
		*lacks_holders = true;
	}
	return wait_rings__find(scene) ? log__out_of_memory() : 0;
}

static int explain(struct scene *scene, struct capture *capture, bool searches_all,
		   bool *lacks_holders)
{
	int error = follow_holders(scene, capture, searches_all);

	return error ? error : find_rings(scene, capture, lacks_holders);
}

int inquiry__run(struct scene *scene, const struct capture_config *config, bool searches_all)
{
	struct capture *capture = NULL;
	bool lacks_holders = false;
	int error = capture__create(config, scene->names, &capture);

	if (!error)
		error = look__take(scene, capture, true);
	if (!error)
		error = explain(scene, capture, searches_all, &lacks_holders);
	if (!error && lacks_holders && !scene->searched_everywhere)
		error = explain(scene, capture, true, &lacks_holders);
	capture__destroy(capture);
	return error;
}
