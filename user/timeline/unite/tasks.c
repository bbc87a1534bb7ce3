/* A task lives until the last recording that knows it has seen it end. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "timeline/unite/state.h"

struct shared_process {
	uint64_t start_ns;
	bool has_command_line;
	uint32_t threads;
};

static void free_thread(void *pointer)
{
	struct shared_thread *thread = pointer;

	shared_slices__free(&thread->slices);
	buffer__free(&thread->holders);
	buffer__free(&thread->waking.tellers);
	buffer__free(&thread->point.tellers);
	free(thread);
}

static void end_thread(struct uniter *uniter, struct shared_thread *thread)
{
	struct shared_process *process =
		thread->is_described ? idmap__get(&uniter->processes, thread->info.pid) : NULL;

	shared_slices__release(uniter, thread, true);
	shared_cpus__evict(uniter, thread);
	uniter__emit(uniter, (struct event){ .kind = EVENT_THREAD_END, .tid = thread->tid });
	if (process && process->threads-- <= 1)
		free(idmap__remove(&uniter->processes, thread->info.pid));
	free_thread(idmap__remove(&uniter->threads, thread->tid));
}

static struct shared_thread *add_thread(struct uniter *uniter, uint32_t tid)
{
	struct shared_thread *thread = idmap__put_new(&uniter->threads, tid, sizeof(*thread));

	if (!thread) {
		uniter->error = log__out_of_memory();
		return NULL;
	}
	thread->tid = tid;
	thread->first_seen = uniter->now;
	shared_samples__forget(uniter, tid);
	return thread;
}

static struct holder *find_holder(const struct uniter *uniter, const struct shared_thread *thread)
{
	struct holder *holders = BUFFER_ITEMS(&thread->holders, struct holder);

	for (size_t i = 0; i < BUFFER_COUNT(&thread->holders, struct holder); i++)
		if (holders[i].recording == uniter->recording)
			return &holders[i];
	return NULL;
}

/* Returns whether this recording was one. */
static bool drop_holder(const struct uniter *uniter, struct shared_thread *thread)
{
	struct holder *holder = find_holder(uniter, thread);

	if (holder) {
		thread->holders.size -= sizeof(*holder);
		*holder = *(struct holder *)(thread->holders.data + thread->holders.size);
	}
	return holder;
}

bool shared_tasks__traced_by_another(const struct uniter *uniter,
				     const struct shared_thread *thread)
{
	const struct holder *holders = BUFFER_ITEMS(&thread->holders, struct holder);

	for (size_t i = 0; i < BUFFER_COUNT(&thread->holders, struct holder); i++)
		if (holders[i].traces && holders[i].recording != uniter->recording)
			return true;
	return false;
}

bool shared_tasks__is_overheard(const struct uniter *uniter, uint32_t tid)
{
	const struct shared_thread *thread = idmap__get(&uniter->threads, tid);
	const struct holder *holder = thread ? find_holder(uniter, thread) : NULL;

	return thread && !(holder && holder->traces) &&
	       shared_tasks__traced_by_another(uniter, thread);
}

void shared_tasks__fork(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = idmap__get(&uniter->threads, event->tid);

	if (thread && !thread->has_ended && !find_holder(uniter, thread) &&
	    uniter->now - thread->first_seen < ECHO_NS)
		return;
	if (thread)
		end_thread(uniter, thread);
	thread = add_thread(uniter, event->tid);
	if (thread)
		thread->state_is_known = true;
	uniter__emit(uniter, *event);
}

/* An app trace names a task with no start time, which fits any. */
static bool is_another(uint64_t start_ns, uint64_t known_start_ns)
{
	return start_ns && known_start_ns && start_ns != known_start_ns;
}

/* The tids are listed first, since the table changes as threads end. Leaders come last. */
static void for_each_thread(struct uniter *uniter, uint32_t pid,
			    void (*visit)(struct uniter *uniter, struct shared_thread *thread))
{
	CLEANUP(buffer__free) struct buffer tids = { 0 };
	struct shared_thread *thread;

	for (int leaders = 0; leaders < 2; leaders++)
		idmap__for_each (&uniter->threads, thread)
			if ((!pid || thread->info.pid == pid) &&
			    (thread->info.pid == thread->tid) == leaders &&
			    buffer__append(&tids, &thread->tid, sizeof(thread->tid)))
				uniter->error = log__out_of_memory();
	for (size_t i = 0; i < BUFFER_COUNT(&tids, uint32_t); i++)
		visit(uniter, idmap__get(&uniter->threads, BUFFER_ITEMS(&tids, uint32_t)[i]));
}

void shared_tasks__process(struct uniter *uniter, const struct event *event)
{
	struct shared_process *process = idmap__get(&uniter->processes, event->tid);
	const struct process_info *info = event->process;

	if (process && event->tid && is_another(info->start_ns, process->start_ns)) {
		for_each_thread(uniter, event->tid, end_thread);
		free(idmap__remove(&uniter->processes, event->tid));
		process = NULL;
	}
	/* A recording that knows it only as a waker has no more than its name. */
	if (process && info->argv_is_name && (process->has_command_line || !info->start_ns))
		return;
	if (!process &&
	    !(process = idmap__put_new(&uniter->processes, event->tid, sizeof(*process)))) {
		uniter->error = log__out_of_memory();
		return;
	}
	process->start_ns = info->start_ns;
	process->has_command_line = !info->argv_is_name;
	uniter__emit(uniter, *event);
}

static void describe(struct uniter *uniter, struct shared_thread *thread, struct thread_info info)
{
	const struct holder *holder = find_holder(uniter, thread);
	struct shared_process *process = idmap__get(&uniter->processes, info.pid);

	info.traced = (holder && holder->traces) || shared_tasks__traced_by_another(uniter, thread);
	if (thread->is_described && info.traced == thread->info.traced &&
	    info.start_ns == thread->info.start_ns && strcmp(info.name, thread->info.name) == 0)
		return;
	if (!info.traced) {
		shared_cpus__evict(uniter, thread);
		thread->state_is_known = false;
	}
	if (process && !thread->is_described)
		process->threads++;
	thread->is_described = true;
	thread->info = info;
	uniter__emit(uniter, (struct event){ .kind = EVENT_THREAD,
					     .tid = thread->tid,
					     .thread = &thread->info });
}

void shared_tasks__thread(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = idmap__get(&uniter->threads, event->tid);
	const struct thread_info *info = event->thread;
	struct holder holder = { uniter->recording, info->traced };

	if (thread && thread->is_described && !info->start_ns && !info->traced)
		return;
	if (thread && thread->is_described &&
	    (is_another(info->start_ns, thread->info.start_ns) || info->pid != thread->info.pid)) {
		end_thread(uniter, thread);
		thread = NULL;
	}
	if (!thread && !(thread = add_thread(uniter, event->tid)))
		return;
	drop_holder(uniter, thread);
	if ((info->start_ns || info->traced) &&
	    buffer__append(&thread->holders, &holder, sizeof(holder)))
		uniter->error = log__out_of_memory();
	describe(uniter, thread, *info);
}

void shared_tasks__end(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = idmap__get(&uniter->threads, event->tid);

	if (!thread || !drop_holder(uniter, thread))
		return;
	thread->has_ended = true;
	if (!thread->holders.size)
		end_thread(uniter, thread);
}

static void leave_thread(struct uniter *uniter, struct shared_thread *thread)
{
	if (!drop_holder(uniter, thread))
		return;
	shared_slices__release(uniter, thread, false);
	if (thread->has_ended && !thread->holders.size)
		end_thread(uniter, thread);
	else
		describe(uniter, thread, thread->info);
}

void shared_tasks__leave(struct uniter *uniter)
{
	for_each_thread(uniter, 0, leave_thread);
}

void shared_tasks__free(struct uniter *uniter)
{
	idmap__clear(&uniter->threads, free_thread);
	idmap__clear(&uniter->processes, free);
}
