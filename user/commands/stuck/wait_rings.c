#include "commands/stuck/wait_rings.h"

/* A thread that was born after the look may be free. */
static bool is_all_trapped(const struct seen_process *process)
{
	size_t seen = process->threads.count + process->exited_threads;

	vector__for_each (&process->threads, thread)
		if (!(*thread)->is_trapped || (*thread)->call.thread_count > seen)
			return false;
	return process->threads.count > 0;
}

static bool can_be_freed(const struct scene *scene, const struct seen_thread *waiter)
{
	/* Another thread could start a child that ends. */
	if (waiter->awaits_any_child && !is_all_trapped(waiter->process))
		return true;
	vector__for_each (&waiter->holders, holder) {
		const struct seen_thread *thread = scene__thread(scene, holder->tid);

		if (holder->tid ? !thread || !thread->is_trapped : !is_all_trapped(holder->process))
			return true;
	}
	return false;
}

/* Whoever waits for a free thread may be freed, and may then free others. */
static void spread_freedom(struct scene *scene)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		vector__for_each (&scene->threads, thread) {
			if (!(*thread)->is_trapped || !can_be_freed(scene, *thread))
				continue;
			(*thread)->is_trapped = false;
			has_changed = true;
		}
	}
}

static void find_trapped(struct scene *scene, enum bond weakest)
{
	vector__for_each (&scene->threads, thread) {
		(*thread)->is_trapped = (*thread)->holders.count && (*thread)->bond >= weakest;
		(*thread)->trail = 0;
	}
	spread_freedom(scene);
	/* The threads were read one after another, so a busy program can look like a ring. */
	vector__for_each (&scene->threads, thread)
		if ((*thread)->is_trapped)
			(*thread)->is_trapped =
				inspect__is_still_in((*thread)->tid, &(*thread)->call);
	spread_freedom(scene);
}

/* All that a trapped thread waits for are trapped, so following any of them leads to a ring. */
static struct seen_thread *next_of(const struct scene *scene, const struct seen_thread *waiter)
{
	const struct holder *holder = waiter->holders.items;

	if (holder->tid)
		return scene__thread(scene, holder->tid);
	/* A thread that only joins another adds nothing to the story. */
	vector__for_each (&holder->process->threads, thread)
		if ((*thread)->resource->kind != RESOURCE_JOIN)
			return *thread;
	return holder->process->threads.items[0];
}

static int add_ring(struct scene *scene, struct seen_thread *member, bool is_deadlock)
{
	struct seen_thread *first = member, *thread = member;
	int error = vector__append(&scene->rings, (struct wait_ring){ .is_deadlock = is_deadlock });

	while ((thread = next_of(scene, thread)) != member)
		if (thread->tid < first->tid)
			first = thread;
	for (thread = first; !error && !thread->is_in_ring; thread = next_of(scene, thread)) {
		thread->is_in_ring = true;
		error = vector__append(&vector__last(&scene->rings)->threads, thread);
	}
	return error;
}

/* A walk that meets its own trail has found a ring. One that meets an earlier trail has not. */
static int add_rings(struct scene *scene, enum bond weakest)
{
	int error = 0;

	find_trapped(scene, weakest);
	for (size_t walk = 1; walk <= scene->threads.count && !error; walk++) {
		struct seen_thread *thread = scene->threads.items[walk - 1];

		if (!thread->is_trapped)
			continue;
		for (; !thread->trail; thread = next_of(scene, thread))
			thread->trail = walk;
		if (thread->trail == walk && !thread->is_in_ring)
			error = add_ring(scene, thread, weakest == BOND_FIRM);
	}
	return error;
}

int wait_rings__find(struct scene *scene)
{
	int error;

	scene__forget_rings(scene);
	error = add_rings(scene, BOND_FIRM);
	return error ? error : add_rings(scene, BOND_UNCHECKED);
}
