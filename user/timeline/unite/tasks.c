/* A task lives until the last recording that knows it has seen it end. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/vector.h"
#include "timeline/unite/state.h"

static void free_thread(struct shared_thread *thread)
{
	shared_slices__free(&thread->slices);
	buffer__free(&thread->holders);
	buffer__free(&thread->waking.tellers);
	buffer__free(&thread->point.tellers);
	*thread = (struct shared_thread){ 0 };
}

static void end_thread(struct uniter *uniter, struct shared_thread *thread)
{
	uint32_t tid = thread->live->tid;

	shared_slices__release(uniter, thread, true);
	shared_sources__end_thread(uniter, thread->live);
	shared_cpus__evict(uniter, thread);
	free_thread(thread);
	uniter__emit(uniter, (struct event){ .kind = EVENT_THREAD_END, .tid = tid });
}

static struct shared_thread *add_thread(struct uniter *uniter, uint32_t tid)
{
	struct live_thread *live = state__need_thread(uniter->state, uniter->host, tid);
	struct shared_thread *thread = slot_of(live, uniter->slot.thread);

	if (!thread) {
		uniter->error = log__out_of_memory();
		return NULL;
	}
	thread->live = live;
	thread->first_seen = uniter->now;
	late_notes__forget(&uniter->samplers, tid);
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
	const struct shared_thread *thread = uniter__thread(uniter, tid);
	const struct holder *holder = thread ? find_holder(uniter, thread) : NULL;

	return thread && !(holder && holder->traces) &&
	       shared_tasks__traced_by_another(uniter, thread);
}

void shared_tasks__fork(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = uniter__thread(uniter, event->tid);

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
	AUTO_VECTOR struct u32_vector tids = { 0 };
	const struct live_thread *live;

	for (int leaders = 0; leaders < 2; leaders++)
		TAILQ_FOREACH (live, &uniter->state->hosts[uniter->host].threads, link)
			if ((!pid || live->info.pid == pid) &&
			    (live->info.pid == live->tid) == leaders &&
			    vector__append(&tids, live->tid))
				uniter->error = log__out_of_memory();
	vector__for_each (&tids, tid)
		if (uniter__thread(uniter, *tid))
			visit(uniter, uniter__thread(uniter, *tid));
}

void shared_tasks__process(struct uniter *uniter, const struct event *event)
{
	const struct live_process *known = state__process(uniter->state, uniter->host, event->tid);
	const struct process_info *info = event->process;

	if (known && event->tid && is_another(info->start_ns, known->info.start_ns)) {
		for_each_thread(uniter, event->tid, end_thread);
		known = NULL;
	}
	/* A recording that knows it only as a waker has no more than its name. */
	if (known && info->argv_is_name && (!known->info.argv_is_name || !info->start_ns))
		return;
	uniter__emit(uniter, *event);
}

static void describe(struct uniter *uniter, struct shared_thread *thread, struct thread_info info)
{
	const struct holder *holder = find_holder(uniter, thread);

	info.traced = (holder && holder->traces) || shared_tasks__traced_by_another(uniter, thread);
	if (thread->live->is_described && info.traced == thread->live->info.traced &&
	    info.start_ns == thread->live->info.start_ns &&
	    strcmp(info.name, thread->live->info.name) == 0)
		return;
	if (!info.traced) {
		shared_cpus__evict(uniter, thread);
		thread->state_is_known = false;
	}
	uniter__emit(
		uniter,
		(struct event){ .kind = EVENT_THREAD, .tid = thread->live->tid, .thread = &info });
}

void shared_tasks__thread(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = uniter__thread(uniter, event->tid);
	const struct thread_info *info = event->thread;
	struct holder holder = { uniter->recording, info->traced };

	if (thread && thread->live->is_described && !info->start_ns && !info->traced)
		return;
	if (thread && thread->live->is_described &&
	    (is_another(info->start_ns, thread->live->info.start_ns) ||
	     info->pid != thread->live->info.pid)) {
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
	struct shared_thread *thread = uniter__thread(uniter, event->tid);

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
		describe(uniter, thread, thread->live->info);
}

void shared_tasks__leave(struct uniter *uniter)
{
	for_each_thread(uniter, 0, leave_thread);
}

void shared_tasks__free(struct uniter *uniter)
{
	const struct live_thread *live;

	TAILQ_FOREACH (live, &uniter->state->hosts[uniter->host].threads, link)
		free_thread(slot_of(live, uniter->slot.thread));
}
