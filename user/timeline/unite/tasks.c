#include "timeline/unite/tasks.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "timeline/unite/cpus.h"
#include "timeline/unite/shared_thread.h"
#include "timeline/unite/slices.h"
#include "timeline/unite/sources.h"

#define ANY_PID 0

static void free_thread(struct shared_thread *thread)
{
	shared_slices__free(&thread->slices);
	vector__free(&thread->holders);
	echo__free(&thread->waking);
	echo__free(&thread->point);
	*thread = (struct shared_thread){ 0 };
}

static void end_thread(struct story *story, struct shared_thread *thread)
{
	uint32_t tid = thread->live->tid;

	shared_slices__release(story, &thread->slices, (struct event){ .tid = tid }, ANY_RECORDING);
	shared_sources__end_thread(story, thread->live);
	shared_cpus__evict(story, thread);
	free_thread(thread);
	story__emit(story, (struct event){ .kind = EVENT_THREAD_END, .tid = tid });
}

static struct shared_thread *add_thread(struct story *story, uint32_t tid)
{
	struct live_thread *live = state__need_thread(story->state, story->host, tid);
	struct shared_thread *thread = slot_of(live, story->slot.thread);

	if (!thread) {
		story->error = log__out_of_memory();
		return NULL;
	}
	thread->live = live;
	thread->first_seen = story->now;
	late_notes__forget(&story->samplers, tid);
	return thread;
}

void shared_tasks__fork(struct story *story, const struct event *event)
{
	struct shared_thread *thread = shared_thread__find(story, event->tid);

	/* Another recording has just told of this birth. */
	if (thread && !thread->has_ended && !shared_thread__holder(story, thread) &&
	    story->now - thread->first_seen < ECHO_NS)
		return;
	if (thread)
		end_thread(story, thread);
	thread = add_thread(story, event->tid);
	if (thread)
		thread->has_thread_state = true;
	story__emit(story, *event);
}

/* An app trace names a task with no start time, which fits any. */
static bool is_another(uint64_t start_ns, uint64_t known_start_ns)
{
	return start_ns && known_start_ns && start_ns != known_start_ns;
}

static void list_threads(struct story *story, uint32_t pid, bool leaders, struct u32_vector *tids)
{
	const struct live_thread *live;

	TAILQ_FOREACH (live, &story->state->hosts[story->host].threads, link) {
		bool is_leader = live->info.pid == live->tid;

		if (is_leader != leaders || (pid != ANY_PID && live->info.pid != pid))
			continue;
		if (vector__append(tids, live->tid))
			story->error = log__out_of_memory();
	}
}

/* The tids are listed first, since the table changes as threads end. Leaders come last. */
static void for_each_thread(struct story *story, uint32_t pid,
			    void (*visit)(struct story *story, struct shared_thread *thread))
{
	AUTO_VECTOR struct u32_vector tids = { 0 };

	list_threads(story, pid, false, &tids);
	list_threads(story, pid, true, &tids);
	vector__for_each (&tids, tid) {
		struct shared_thread *thread = shared_thread__find(story, *tid);

		if (thread)
			visit(story, thread);
	}
}

void shared_tasks__process(struct story *story, const struct event *event)
{
	const struct live_process *known = state__process(story->state, story->host, event->tid);
	struct process_info united = *event->process, *info = &united;
	struct event word = *event;

	if (known && event->tid && is_another(info->start_ns, known->info.start_ns)) {
		for_each_thread(story, event->tid, end_thread);
		known = NULL;
	}
	/* A recording that knows it only as a waker has no more than its name. */
	if (known && info->argv_is_name && (!known->info.argv_is_name || !info->start_ns))
		return;
	if (known && !info->rank.is_known)
		info->rank = known->info.rank;
	info->is_command |= known && known->info.is_command;
	word.process = info;
	story__emit(story, word);
}

static void describe(struct story *story, struct shared_thread *thread, struct thread_info info)
{
	const struct holder *holder = shared_thread__holder(story, thread);

	info.traced =
		(holder && holder->traces) || shared_thread__is_traced_by_another(story, thread);
	if (thread->live->is_described && info.traced == thread->live->info.traced &&
	    info.start_ns == thread->live->info.start_ns &&
	    strcmp(info.name, thread->live->info.name) == 0)
		return;
	if (!info.traced) {
		shared_cpus__evict(story, thread);
		thread->has_thread_state = false;
	}
	story__emit(
		story,
		(struct event){ .kind = EVENT_THREAD, .tid = thread->live->tid, .thread = &info });
}

void shared_tasks__thread(struct story *story, const struct event *event)
{
	struct shared_thread *thread = shared_thread__find(story, event->tid);
	const struct thread_info *info = event->thread;
	struct holder holder = { story->recording, info->traced };

	if (thread && thread->live->is_described && !info->start_ns && !info->traced)
		return;
	if (thread && thread->live->is_described &&
	    (is_another(info->start_ns, thread->live->info.start_ns) ||
	     info->pid != thread->live->info.pid)) {
		end_thread(story, thread);
		thread = NULL;
	}
	if (!thread)
		thread = add_thread(story, event->tid);
	if (!thread)
		return;
	shared_thread__drop_holder(story, thread);
	if ((info->start_ns || info->traced) && vector__append(&thread->holders, holder))
		story->error = log__out_of_memory();
	describe(story, thread, *info);
}

void shared_tasks__end(struct story *story, const struct event *event)
{
	struct shared_thread *thread = shared_thread__find(story, event->tid);

	if (!thread || !shared_thread__drop_holder(story, thread))
		return;
	thread->has_ended = true;
	if (!thread->holders.count)
		end_thread(story, thread);
}

static void leave_thread(struct story *story, struct shared_thread *thread)
{
	if (!shared_thread__drop_holder(story, thread))
		return;
	shared_slices__release(story, &thread->slices, (struct event){ .tid = thread->live->tid },
			       THIS_RECORDING);
	if (thread->has_ended && !thread->holders.count)
		end_thread(story, thread);
	else
		describe(story, thread, thread->live->info);
}

void shared_tasks__leave(struct story *story)
{
	for_each_thread(story, ANY_PID, leave_thread);
}

void shared_tasks__free(struct story *story)
{
	const struct live_thread *live;

	TAILQ_FOREACH (live, &story->state->hosts[story->host].threads, link)
		free_thread(slot_of(live, story->slot.thread));
}
