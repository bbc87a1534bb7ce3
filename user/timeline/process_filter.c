#include "timeline/process_filter.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"

struct filtered_process {
	bool is_kept, is_announced;
};

struct filtered_thread {
	bool is_kept, is_announced;
	struct thread_info info;
};

static uint64_t key_of(const struct event *event, uint32_t id)
{
	return (uint64_t)event->host << 32 | id;
}

static bool keeps_process(const struct process_filter *filter, const struct event *event,
			  uint32_t pid)
{
	const struct filtered_process *process = idmap__get(&filter->processes, key_of(event, pid));

	return process && process->is_kept;
}

static bool keeps_thread(const struct process_filter *filter, const struct event *event,
			 uint32_t tid)
{
	const struct filtered_thread *thread = idmap__get(&filter->threads, key_of(event, tid));

	return thread && thread->is_kept;
}

static int put_if(struct process_filter *filter, bool is_kept, const struct event *event)
{
	return is_kept ? sink__put(&filter->sink, event) : 0;
}

static int release_birth(struct process_filter *filter, const struct event *event, bool is_kept)
{
	struct event birth = filter->birth;

	if (birth.kind != EVENT_FORK || birth.tid != event->tid || birth.host != event->host)
		return 0;
	filter->birth = (struct event){ 0 };
	birth.ts = event->ts - 1;
	return put_if(filter, is_kept, &birth);
}

static int on_process(struct process_filter *filter, const struct event *event)
{
	struct filtered_process *process =
		idmap__get(&filter->processes, key_of(event, event->tid));
	int error;

	if (!process && !(process = idmap__put_new(&filter->processes, key_of(event, event->tid),
						   sizeof(*process))))
		return log__out_of_memory();
	process->is_kept |= keeps_process(filter, event, event->process->ppid);
	for (size_t i = 0; i < BUFFER_COUNT(filter->pids, uint32_t); i++)
		process->is_kept |= BUFFER_ITEMS(filter->pids, uint32_t)[i] == event->tid;
	filter->has_matched |= process->is_kept;
	process->is_announced |= process->is_kept;
	error = release_birth(filter, event, process->is_kept);
	return error ? error : put_if(filter, process->is_kept, event);
}

static int on_thread(struct process_filter *filter, const struct event *event)
{
	struct filtered_thread *thread = idmap__get(&filter->threads, key_of(event, event->tid));
	int error;

	if (!thread && !(thread = idmap__put_new(&filter->threads, key_of(event, event->tid),
						 sizeof(*thread))))
		return log__out_of_memory();
	thread->info = *event->thread;
	thread->is_kept = keeps_process(filter, event, thread->info.pid);
	thread->is_announced |= thread->is_kept;
	error = release_birth(filter, event, thread->is_kept);
	return error ? error : put_if(filter, thread->is_kept, event);
}

static int on_thread_end(struct process_filter *filter, const struct event *event)
{
	struct filtered_thread *thread = idmap__remove(&filter->threads, key_of(event, event->tid));
	bool was_announced = thread && thread->is_announced;
	int error = 0;

	if (thread && thread->info.pid == event->tid) {
		if (thread->is_kept && idmap__put(&filter->ended_at, key_of(event, event->tid),
						  (void *)(uintptr_t)(event->ts + 1)))
			error = log__out_of_memory();
		free(idmap__remove(&filter->processes, key_of(event, event->tid)));
	}
	free(thread);
	return error ? error : put_if(filter, was_announced, event);
}

/* A stack may come after the end of its process. */
static bool keeps_sample(const struct process_filter *filter, const struct event *event)
{
	uint32_t pid = event->sample->pid;

	return keeps_process(filter, event, pid) ||
	       event->sample->at_ns < (uintptr_t)idmap__get(&filter->ended_at, key_of(event, pid));
}

/* Another process is named only once it wakes one that is kept, and without its command line. */
static int on_waking(struct process_filter *filter, const struct event *event)
{
	struct filtered_thread *waker =
		idmap__get(&filter->threads, key_of(event, event->waking.waker_tid));
	struct filtered_process *owner =
		waker ? idmap__get(&filter->processes, key_of(event, waker->info.pid)) : NULL;
	struct event told = *event, introduction = { .ts = event->ts - 2, .host = event->host };
	int error = 0;

	if (!keeps_thread(filter, event, event->tid))
		return 0;
	if (!owner || (!waker->is_kept && event->waking.context != WAKE_BY_THREAD)) {
		told.waking.waker_tid = 0;
	} else if (!waker->is_announced) {
		const char *name = waker->info.name;
		struct process_info process = { .argv_is_name = true, .argc = 1, .argv = &name };

		introduction.kind = EVENT_PROCESS;
		introduction.tid = waker->info.pid;
		introduction.process = &process;
		error = put_if(filter, !owner->is_announced, &introduction);
		waker->info.traced = false;
		introduction.kind = EVENT_THREAD;
		introduction.ts++;
		introduction.tid = event->waking.waker_tid;
		introduction.thread = &waker->info;
		waker->is_announced = owner->is_announced = true;
		error = error ? error : sink__put(&filter->sink, &introduction);
	}
	return error ? error : sink__put(&filter->sink, &told);
}

static int on_switch(struct process_filter *filter, struct event event)
{
	if (!keeps_thread(filter, &event, event.tid)) {
		event.tid = 0;
		event.switched.prev = (struct blocking){ 0 };
	}
	if (!keeps_thread(filter, &event, event.switched.next_tid))
		event.switched.next_tid = 0;
	if (event.switched.vacancy == VACANT_IDLE)
		event.switched.vacancy = VACANT_UNTRACED;
	return put_if(filter, event.tid || event.switched.next_tid, &event);
}

static int on_track(struct process_filter *filter, const struct event *event)
{
	const struct app_track *track = event->track;
	bool is_kept = track->pid ? keeps_process(filter, event, track->pid)
				  : !track->parent || idmap__get(&filter->tracks, track->parent);

	if (is_kept && idmap__put(&filter->tracks, track->id, filter))
		return log__out_of_memory();
	return put_if(filter, is_kept, event);
}

static int consume(void *context, const struct event *event)
{
	struct process_filter *filter = context;

	switch (event->kind) {
	case EVENT_FORK:
		filter->birth = *event;
		return 0;
	case EVENT_PROCESS:
		return on_process(filter, event);
	case EVENT_THREAD:
		return on_thread(filter, event);
	case EVENT_THREAD_END:
		return on_thread_end(filter, event);
	case EVENT_SWITCH:
		return on_switch(filter, *event);
	case EVENT_WAKING:
		return on_waking(filter, event);
	case EVENT_SAMPLE:
		return put_if(filter, keeps_sample(filter, event), event);
	case EVENT_THREAD_STATE:
		return put_if(filter, keeps_thread(filter, event, event->tid), event);
	case EVENT_APP_TRACK:
		return on_track(filter, event);
	case EVENT_APP:
		return put_if(filter,
			      !event->app->track || idmap__get(&filter->tracks, event->app->track),
			      event);
	default:
		/* Phases, operations and marks belong to no process. */
		return put_if(filter,
			      !event__is_slice(event) ||
				      (event->slice.lane && event->slice.kind != SLICE_FUNCTION) ||
				      keeps_thread(filter, event, event->tid),
			      event);
	}
}

struct sink process_filter__sink(struct process_filter *filter)
{
	return (struct sink){ consume, filter };
}

void process_filter__free(struct process_filter *filter)
{
	idmap__clear(&filter->processes, free);
	idmap__clear(&filter->threads, free);
	idmap__clear(&filter->tracks, NULL);
	idmap__clear(&filter->ended_at, NULL);
}
