#include "commands/stuck/scene.h"

struct seen_process *scene__need_process(struct scene *scene, uint32_t pid)
{
	struct seen_process *process = idmap__get(&scene->processes_by_pid, pid);

	if (process)
		return process;
	process = idmap__put_new(&scene->processes_by_pid, pid, sizeof(*process));
	if (process)
		process->pid = pid;
	return process;
}

struct seen_thread *scene__add_thread(struct scene *scene, struct seen_process *process,
				      uint32_t tid)
{
	struct seen_thread *thread;

	if (vector__reserve(&scene->threads, 1))
		return NULL;
	thread = idmap__put_new(&scene->threads_by_tid, tid, sizeof(*thread));
	if (!thread)
		return NULL;
	thread->process = process;
	thread->tid = tid;
	scene->threads.items[scene->threads.count++] = thread;
	return thread;
}

const struct seen_thread *scene__thread_of(const struct scene *scene, const struct holder *holder)
{
	if (holder->tid)
		return scene__thread(scene, holder->tid);
	return holder->process->threads.count == 1 ? holder->process->threads.items[0] : NULL;
}

const char *scene__name_of(const struct scene *scene, const struct holder *holder)
{
	const struct seen_thread *thread = holder->tid ? scene__thread(scene, holder->tid) : NULL;

	return thread ? thread->name : holder->process->name;
}

static void free_process(void *pointer)
{
	struct seen_process *process = pointer;

	vector__free(&process->threads);
	free(process);
}

static void free_thread(void *pointer)
{
	struct seen_thread *thread = pointer;

	vector__free(&thread->holders);
	vector__free(&thread->other_ends);
	free(thread);
}

void scene__forget_rings(struct scene *scene)
{
	vector__for_each (&scene->rings, ring) {
		vector__for_each (&ring->threads, thread)
			(*thread)->is_in_ring = false;
		vector__free(&ring->threads);
	}
	vector__free(&scene->rings);
}

void scene__free(struct scene *scene)
{
	scene__forget_rings(scene);
	vector__free(&scene->threads);
	idmap__clear(&scene->threads_by_tid, free_thread);
	idmap__clear(&scene->processes_by_pid, free_process);
	names__destroy(scene->names);
	arena__free(&scene->arena);
}
