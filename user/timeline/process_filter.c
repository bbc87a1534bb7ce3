#include "timeline/process_filter.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"

struct filtered_task {
	bool is_kept, is_announced;
};

struct process_filter process_filter__init(const struct u32_vector *pids, struct state *state,
					   struct sink sink)
{
	struct slot_sizes sizes = { .process = sizeof(struct filtered_task),
				    .thread = sizeof(struct filtered_task) };

	return (struct process_filter){ .pids = pids,
					.state = state,
					.slot = state__claim(state, sizes, SLICES_IGNORED),
					.sink = sink };
}

static uint64_t key_of(const struct event *event, uint32_t pid)
{
	return (uint64_t)event->host << 32 | pid;
}

static struct filtered_task *find_process(const struct process_filter *filter,
					  const struct event *event, uint32_t pid)
{
	return slot_of(state__process(filter->state, event->host, pid), filter->slot.process);
}

static struct filtered_task *find_thread(const struct process_filter *filter,
					 const struct event *event, uint32_t tid)
{
	return slot_of(state__thread(filter->state, event->host, tid), filter->slot.thread);
}

static bool keeps_process(const struct process_filter *filter, const struct event *event,
			  uint32_t pid)
{
	const struct filtered_task *process = find_process(filter, event, pid);

	return process && process->is_kept;
}

static bool keeps_thread(const struct process_filter *filter, const struct event *event,
			 uint32_t tid)
{
	const struct filtered_task *thread = find_thread(filter, event, tid);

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
	birth.ts = event->ts;
	return put_if(filter, is_kept, &birth);
}

static int on_process(struct process_filter *filter, const struct event *event)
{
	struct filtered_task *process = find_process(filter, event, event->tid);
	int error;

	process->is_kept |= keeps_process(filter, event, event->process->ppid);
	vector__for_each (filter->pids, pid)
		process->is_kept |= *pid == event->tid;
	filter->has_matched |= process->is_kept;
	process->is_announced |= process->is_kept;
	error = release_birth(filter, event, process->is_kept);
	return error ? error : put_if(filter, process->is_kept, event);
}

static int on_thread(struct process_filter *filter, const struct event *event)
{
	struct filtered_task *thread = find_thread(filter, event, event->tid);
	int error;

	thread->is_kept = keeps_process(filter, event, event->thread->pid);
	thread->is_announced |= thread->is_kept;
	error = release_birth(filter, event, thread->is_kept);
	return error ? error : put_if(filter, thread->is_kept, event);
}

static int on_thread_end(struct process_filter *filter, const struct event *event)
{
	const struct live_thread *ended = filter->state->ended_thread;
	const struct filtered_task *thread = slot_of(ended, filter->slot.thread);

	if (!ended)
		return 0;
	if (ended->info.pid == event->tid && thread->is_kept &&
	    idmap__put(&filter->ended_at, key_of(event, event->tid),
		       (void *)(uintptr_t)(event->ts + 1)))
		return log__out_of_memory();
	return put_if(filter, thread->is_announced, event);
}

/* A stack may come after the end of its process. */
static bool keeps_sample(const struct process_filter *filter, const struct event *event)
{
	uint32_t pid = event->sample->pid;

	return keeps_process(filter, event, pid) ||
	       event->sample->at_ns < (uintptr_t)idmap__get(&filter->ended_at, key_of(event, pid));
}

/* Another process is named only once it wakes one that is kept, and without its command line. */
static int introduce(struct process_filter *filter, const struct live_thread *waker, uint64_t ts)
{
	struct filtered_task *thread = slot_of(waker, filter->slot.thread);
	struct filtered_task *process = slot_of(waker->process, filter->slot.process);
	const char *name = waker->info.name;
	const struct process_info name_only = { .argv_is_name = true, .argc = 1, .argv = &name };
	struct thread_info untraced = waker->info;
	int error = put_if(filter, !process->is_announced,
			   &(struct event){ .ts = ts,
					    .kind = EVENT_PROCESS,
					    .host = waker->host,
					    .tid = waker->process->pid,
					    .process = &name_only });

	if (error)
		return error;
	thread->is_announced = process->is_announced = true;
	untraced.traced = false;
	return sink__put(&filter->sink, &(struct event){ .ts = ts,
							 .kind = EVENT_THREAD,
							 .host = waker->host,
							 .tid = waker->tid,
							 .thread = &untraced });
}

static int on_waking(struct process_filter *filter, struct event event)
{
	const struct live_thread *waker =
		state__thread(filter->state, event.host, event.waking.waker_tid);
	const struct filtered_task *filtered = slot_of(waker, filter->slot.thread);
	int error = 0;

	if (!keeps_thread(filter, &event, event.tid))
		return 0;
	if (!waker || !waker->process ||
	    (!filtered->is_kept && event.waking.context != WAKE_BY_THREAD))
		event.waking.waker_tid = 0;
	else if (!filtered->is_announced)
		error = introduce(filter, waker, event.ts);
	return error ? error : sink__put(&filter->sink, &event);
}

static int on_switch(struct process_filter *filter, struct event event)
{
	if (event.tid && !keeps_thread(filter, &event, event.tid)) {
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
		return on_waking(filter, *event);
	case EVENT_SAMPLE:
		return put_if(filter, keeps_sample(filter, event), event);
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
		return put_if(filter, keeps_thread(filter, event, event->tid), event);
	case EVENT_APP_TRACK:
		return on_track(filter, event);
	case EVENT_APP:
		return put_if(filter,
			      !event->app->track || idmap__get(&filter->tracks, event->app->track),
			      event);
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		/* Phases, operations and marks belong to no process. */
		if (event->slice.lane && event->slice.kind != SLICE_FUNCTION)
			break;
		return put_if(filter, keeps_thread(filter, event, event->tid), event);
	case EVENT_SOURCE:
		if (event->source->owner != OWNER_THREAD)
			break;
		return put_if(filter, keeps_thread(filter, event, event->tid), event);
	case EVENT_COUNTER:
	case EVENT_METRICS:
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return sink__put(&filter->sink, event);
}

struct sink process_filter__sink(struct process_filter *filter)
{
	return (struct sink){ consume, filter };
}

void process_filter__free(struct process_filter *filter)
{
	idmap__clear(&filter->tracks, NULL);
	idmap__clear(&filter->ended_at, NULL);
}
