#include "model/state.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "model/clone.h"

#define TASK_AND_SOURCE_KINDS                                                                   \
	(1U << EVENT_FORK | 1U << EVENT_PROCESS | 1U << EVENT_THREAD | 1U << EVENT_THREAD_END | \
	 1U << EVENT_SOURCE)
#define SLICE_EDGE_KINDS (1U << EVENT_SLICE_BEGIN | 1U << EVENT_SLICE_END)
#define WAIT_EDGE_KINDS                                                                          \
	(1U << EVENT_SWITCH | 1U << EVENT_WAKING | 1U << EVENT_THREAD_STATE | 1U << EVENT_WAIT | \
	 1U << EVENT_GAP_BEGIN | 1U << EVENT_GAP_END)

struct state *state__create(size_t host_count)
{
	size_t count = MAX(host_count, 1);
	struct state *state = calloc(1, sizeof(*state) + count * sizeof(state->hosts[0]));

	if (!state)
		return NULL;
	state->host_count = count;
	state->followed_kinds = TASK_AND_SOURCE_KINDS;
	state->sizes = (struct slot_sizes){ sizeof(struct live_process), sizeof(struct live_thread),
					    sizeof(struct live_track), sizeof(struct open_slice) };
	for (size_t i = 0; i < count; i++) {
		TAILQ_INIT(&state->hosts[i].threads);
		TAILQ_INIT(&state->hosts[i].processes);
		TAILQ_INIT(&state->hosts[i].tracks);
	}
	return state;
}

static uint32_t make_room(size_t *total, size_t size)
{
	size_t offset = *total;

	*total += (size + alignof(uint64_t) - 1) / alignof(uint64_t) * alignof(uint64_t);
	return (uint32_t)offset;
}

struct state_slot state__claim(struct state *state, struct slot_sizes sizes,
			       enum slice_detail detail)
{
	state->slice_detail = MAX(state->slice_detail, detail);
	if (detail != SLICES_IGNORED)
		state->followed_kinds |= SLICE_EDGE_KINDS;
	return (struct state_slot){ .process = make_room(&state->sizes.process, sizes.process),
				    .thread = make_room(&state->sizes.thread, sizes.thread),
				    .track = make_room(&state->sizes.track, sizes.track),
				    .slice = make_room(&state->sizes.slice, sizes.slice) };
}

void state__follow_waits(struct state *state)
{
	state->followed_kinds |= WAIT_EDGE_KINDS;
}

static void free_stack(struct slice_stack *stack)
{
	buffer__free(&stack->slices);
	buffer__free(&stack->payloads);
}

static void free_thread(void *pointer)
{
	struct live_thread *thread = pointer;

	if (!thread)
		return;
	free_stack(&thread->stack);
	thread_waits__free(&thread->waits);
	free(thread);
}

static void free_process(void *pointer)
{
	struct live_process *process = pointer;

	if (process)
		free(process->payload);
	free(process);
}

static void free_track(void *track)
{
	free_stack(&((struct live_track *)track)->stack);
	free(track);
}

static NEVER_INLINE void free_ended(struct state *state)
{
	for (struct live_track *track = state->ended_tracks, *next; track; track = next) {
		next = track->next_of_thread;
		free_track(track);
	}
	free_thread(state->ended_thread);
	free_process(state->ended_process);
	state->ended_tracks = NULL;
	state->ended_thread = NULL;
	state->ended_process = NULL;
}

void state__destroy(struct state *state)
{
	if (!state)
		return;
	free_ended(state);
	for (size_t i = 0; i < state->host_count; i++) {
		idmap__clear(&state->hosts[i].threads_by_tid, free_thread);
		idmap__clear(&state->hosts[i].processes_by_pid, free_process);
		idmap__clear(&state->hosts[i].tracks_by_key, free_track);
	}
	free(state);
}

static NEVER_INLINE int follow_process(struct state *state, const struct event *event)
{
	struct host_state *host = &state->hosts[event->host];
	struct live_process *process = state__process(state, event->host, event->tid);
	struct event *copy = event__clone(event);

	if (copy && !process) {
		process = idmap__put_new(&host->processes_by_pid, event->tid, state->sizes.process);
		if (process)
			TAILQ_INSERT_TAIL(&host->processes, process, link);
	}
	if (!copy || !process) {
		free(copy);
		return -ENOMEM;
	}
	free(process->payload);
	process->host = event->host;
	process->pid = event->tid;
	process->info = *copy->process;
	process->payload = copy;
	host->task_changes++;
	return 0;
}

struct live_thread *state__need_thread(struct state *state, uint16_t host, uint32_t tid)
{
	struct live_thread *thread = state__thread(state, host, tid);

	if (thread)
		return thread;
	thread = idmap__put_new(&state->hosts[host].threads_by_tid, tid, state->sizes.thread);
	if (!thread)
		return NULL;
	thread->host = host;
	thread->tid = tid;
	TAILQ_INSERT_TAIL(&state->hosts[host].threads, thread, link);
	return thread;
}

static NEVER_INLINE int follow_thread(struct state *state, const struct event *event)
{
	struct live_thread *thread = state__need_thread(state, event->host, event->tid);

	if (!thread)
		return -ENOMEM;
	state->hosts[event->host].task_changes++;
	thread->is_described = true;
	thread->info = *event->thread;
	thread->waits.is_waiting &= thread->info.traced;
	if (!thread->process) {
		thread->process = state__process(state, event->host, thread->info.pid);
		if (thread->process)
			thread->process->thread_count++;
	}
	if (thread->process)
		thread->process->was_traced |= thread->info.traced;
	return 0;
}

static void unlist_track(struct state *state, struct live_track *track)
{
	idmap__remove(&state->hosts[track->host].tracks_by_key, track->key);
	TAILQ_REMOVE(&state->hosts[track->host].tracks, track, link);
}

/* A process ends with its last thread. */
static NEVER_INLINE void end_thread(struct state *state, const struct event *event)
{
	struct host_state *host = &state->hosts[event->host];
	struct live_thread *thread = idmap__remove(&host->threads_by_tid, event->tid);

	if (!thread)
		return;
	host->task_changes++;
	TAILQ_REMOVE(&host->threads, thread, link);
	state->ended_thread = thread;
	state->ended_tracks = thread->tracks;
	for (struct live_track *track = thread->tracks; track; track = track->next_of_thread)
		unlist_track(state, track);
	if (!thread->process || --thread->process->thread_count)
		return;
	state->ended_process = idmap__remove(&host->processes_by_pid, thread->process->pid);
	TAILQ_REMOVE(&host->processes, thread->process, link);
}

static ALWAYS_INLINE bool keeps_args(const struct state *state, const struct event *begin)
{
	return state->slice_detail > SLICES_WITHOUT_ARGS &&
	       (state->slice_detail == SLICES_WITH_ARGS || begin->slice.kind != SLICE_SYSCALL);
}

static ALWAYS_INLINE int push_slice(struct state *state, struct slice_stack *stack,
				    const struct event *begin)
{
	bool keeps_payload = begin->kind == EVENT_SOURCE || keeps_args(state, begin);
	struct open_slice *slice = buffer__extend(&stack->slices, state->sizes.slice);
	void *payload;

	if (!slice)
		return -ENOMEM;
	*slice = (struct open_slice){ *begin, stack->payloads.size };
	if (state->sizes.slice > sizeof(*slice))
		memset(slice + 1, 0, state->sizes.slice - sizeof(*slice));
	stack->depth++;
	state->slice = slice;
	state->stack = stack;
	if (!keeps_payload) {
		slice->begin.slice.args = NULL;
		slice->begin.slice.arg_count = 0;
		return 0;
	}
	payload = buffer__extend(&stack->payloads, event__payload_size(begin));
	if (payload)
		event__copy_payload(&slice->begin, payload);
	return payload ? 0 : -ENOMEM;
}

/* The slice's bytes stay as they are until the next push. */
static void pop_slice(struct state *state, struct slice_stack *stack)
{
	if (!stack->depth)
		return;
	state->slice = state__slice_at(state, stack, --stack->depth);
	state->stack = stack;
	stack->slices.size -= state->sizes.slice;
	stack->payloads.size = state->slice->payload_at;
}

struct event slice_stack__begin(const struct slice_stack *stack, const struct open_slice *slice)
{
	struct event begin = slice->begin;

	if (stack->payloads.data)
		event__attach_payload(&begin, stack->payloads.data + slice->payload_at);
	return begin;
}

static struct live_track *add_track(struct state *state, uint16_t host, uint64_t key)
{
	struct live_track *track =
		idmap__put_new(&state->hosts[host].tracks_by_key, key, state->sizes.track);

	if (!track)
		return NULL;
	track->key = key;
	track->host = host;
	TAILQ_INSERT_TAIL(&state->hosts[host].tracks, track, link);
	return track;
}

static int begin_slice(struct state *state, const struct event *event)
{
	struct live_thread *thread;
	struct live_track *lane;
	uint64_t key;

	if (!event->slice.lane) {
		thread = state__need_thread(state, event->host, event->tid);
		return thread ? push_slice(state, &thread->stack, event) : -ENOMEM;
	}
	key = state__lane_key(state, event);
	lane = state__track(state, event->host, key);
	if (!lane)
		lane = add_track(state, event->host, key);
	if (!lane)
		return -ENOMEM;
	lane->is_lane = true;
	return push_slice(state, &lane->stack, event);
}

static void end_slice(struct state *state, const struct event *event)
{
	struct live_thread *thread;
	struct live_track *lane;

	state->slice = NULL;
	if (!event->slice.lane) {
		thread = state__thread(state, event->host, event->tid);
		if (thread)
			pop_slice(state, &thread->stack);
		return;
	}
	lane = state__track(state, event->host, state__lane_key(state, event));
	if (!lane)
		return;
	pop_slice(state, &lane->stack);
	if (!lane->stack.depth) {
		unlist_track(state, lane);
		state->ended_tracks = lane;
	}
}

static struct live_track *add_source_track(struct state *state, const struct event *event)
{
	struct live_thread *thread = NULL;
	struct live_track *track;

	if (event->source->owner == OWNER_THREAD) {
		thread = state__need_thread(state, event->host, event->tid);
		if (!thread)
			return NULL;
	}
	track = add_track(state, event->host, event__track_key(event));
	if (track && thread) {
		track->next_of_thread = thread->tracks;
		thread->tracks = track;
	}
	return track;
}

static NEVER_INLINE int follow_source(struct state *state, const struct event *event)
{
	state->slice = NULL;
	state->track = state__track(state, event->host, event__track_key(event));
	if (!state->track)
		state->track = add_source_track(state, event);
	if (!state->track)
		return -ENOMEM;
	if (event->source->type == SOURCE_END)
		pop_slice(state, &state->track->stack);
	return event->source->type == SOURCE_BEGIN ? push_slice(state, &state->track->stack, event)
						   : 0;
}

static ALWAYS_INLINE int follow_switch(struct state *state, const struct event *event)
{
	struct live_thread *prev = state__thread(state, event->host, event->tid);
	struct live_thread *next = state__thread(state, event->host, event->switched.next_tid);
	int error = prev ? thread_waits__begin(&prev->waits, &event->switched.prev, event->ts) : 0;

	state->waiter = next && thread_waits__run(&next->waits, &state->ended_wait) ? next : NULL;
	return error;
}

static ALWAYS_INLINE int follow_waking(struct state *state, const struct event *event)
{
	struct live_thread *thread = state__thread(state, event->host, event->tid);

	state->waiter = NULL;
	if (!thread || !thread_waits__wake(&thread->waits, event, &state->ended_wait))
		return 0;
	state->waiter = thread;
	if (!event->waking.resource)
		return 0;
	return thread_waits__begin(&thread->waits,
				   &(struct blocking){ .resource = event->waking.resource },
				   event->ts);
}

static NEVER_INLINE int follow_found_wait(struct state *state, const struct event *event)
{
	struct live_thread *thread = state__thread(state, event->host, event->tid);
	int error;

	if (!thread)
		return 0;
	if (event->kind == EVENT_WAIT)
		return thread_waits__name(&thread->waits, event);
	error = thread_waits__begin(&thread->waits, &event->state, event->ts);
	thread->waits.current.began_unseen = true;
	return error;
}

/* A kind that matters here also needs its bit in `followed_kinds`. */
static inline int follow(struct state *state, const struct event *event)
{
	if (state->ended_thread || state->ended_tracks)
		free_ended(state);
	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
		return begin_slice(state, event);
	case EVENT_SLICE_END:
		end_slice(state, event);
		return 0;
	case EVENT_FORK:
		return state__need_thread(state, event->host, event->tid) ? 0 : -ENOMEM;
	case EVENT_PROCESS:
		return follow_process(state, event);
	case EVENT_THREAD:
		return follow_thread(state, event);
	case EVENT_THREAD_END:
		end_thread(state, event);
		return 0;
	case EVENT_SOURCE:
		return follow_source(state, event);
	case EVENT_SWITCH:
		return follow_switch(state, event);
	case EVENT_WAKING:
		return follow_waking(state, event);
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
		return follow_found_wait(state, event);
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		state->hosts[event->host].last_gap_ns = event->ts;
		return 0;
	case EVENT_INSTANT:
	case EVENT_COUNTER:
	case EVENT_SAMPLE:
	case EVENT_METRICS:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_APP_TRACK:
	case EVENT_APP:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return 0;
}

int state__apply(struct state *state, const struct event *event)
{
	return follow(state, event) ? log__out_of_memory() : 0;
}

/* These are most of the events that a recording follows, so they go round the general switch. */
static NEVER_INLINE int follow_sched_and_pass_on(struct state *state, const struct event *event)
{
	if (event->kind == EVENT_SWITCH ? follow_switch(state, event) : follow_waking(state, event))
		return log__out_of_memory();
	return sink__put(&state->consumers, event);
}

static NEVER_INLINE int apply_and_pass_on(struct state *state, const struct event *event)
{
	int error = state__apply(state, event);

	return error ? error : sink__put(&state->consumers, event);
}

static int follow_and_pass_on(void *context, const struct event *event)
{
	struct state *state = context;

	if (!(state->followed_kinds >> event->kind & 1))
		return sink__put(&state->consumers, event);
	if (event__is_sched(event) && !state->ended_thread && !state->ended_tracks)
		return follow_sched_and_pass_on(state, event);
	return apply_and_pass_on(state, event);
}

struct sink state__sink(struct state *state, struct sink consumers)
{
	state->consumers = consumers;
	return (struct sink){ follow_and_pass_on, state };
}
