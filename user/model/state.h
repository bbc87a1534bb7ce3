/*
 * The processes, threads and open slices of one stream of events. It takes each event before the
 * stream's consumers do, and gives each of them a slot of its own on everything that it holds.
 */
#pragma once

#include <sys/queue.h>

#include "base/idmap.h"
#include "base/util.h"
#include "model/wait.h"

/* What a consumer keeps on each thing, in bytes. */
struct slot_sizes {
	size_t process, thread, track, slice;
};

/* Where that lies. The bytes start as zeroes, and go with the thing. */
struct state_slot {
	uint32_t process, thread, track, slice;
};

/* How the state follows slices. Each step costs more for every one. A source's always have args. */
enum slice_detail {
	SLICES_IGNORED,
	SLICES_WITHOUT_ARGS,
	SLICES_WITH_SPAN_ARGS, /* but not those of syscalls, which are many */
	SLICES_WITH_ARGS,
};

struct open_slice {
	struct event begin; /* without what it points to; see slice_stack__begin */
	size_t payload_at;
};

struct slice_stack {
	struct buffer slices; /* each an open_slice and its slots */
	struct buffer payloads;
	uint32_t depth;
};

struct live_process {
	uint16_t host;
	uint32_t pid, thread_count;
	bool was_traced;
	struct process_info info;
	void *payload; /* what `info` points into */
	TAILQ_ENTRY(live_process) link;
};

/* A lane while it has open slices, or a source's track. */
struct live_track {
	uint64_t key;
	uint16_t host;
	bool is_lane;
	struct slice_stack stack;
	struct live_track *next_of_thread;
	TAILQ_ENTRY(live_track) link;
};

/* What a switch or a waking needs comes last, next to the slots. */
struct live_thread {
	struct live_process *process; /* NULL if that was not described */
	struct live_track *tracks;
	TAILQ_ENTRY(live_thread) link;
	struct slice_stack stack;
	struct thread_info info; /* zeroes until it is described */
	uint32_t tid;
	uint16_t host;
	bool is_described; /* or else only its birth or a slice has told of it */
	struct thread_waits waits;
};

/* The lists have the oldest first. */
struct host_state {
	struct idmap threads_by_tid, processes_by_pid, tracks_by_key;
	TAILQ_HEAD(, live_thread) threads;
	TAILQ_HEAD(, live_process) processes;
	TAILQ_HEAD(, live_track) tracks;
	uint64_t task_changes; /* grows whenever a thread or a process is described, or ends */
	uint64_t last_gap_ns;  /* the latest begin or end of one, if waits are followed */
};

/* Consumers read this, and write only to their slots. */
struct state {
	/* The slice that the latest begin opened or the latest end closed, or NULL. */
	struct open_slice *slice;
	struct slice_stack *stack;
	struct live_track *track; /* of the latest event of a source */
	/* What the latest end has ended. No lookup finds these, and a later event frees them.
	 */
	struct live_thread *ended_thread;
	struct live_process *ended_process;
	struct live_track *ended_tracks;
	/* Whose wait the latest switch or waking has ended, or NULL; and that wait. */
	struct live_thread *waiter;
	struct wait ended_wait;

	struct slot_sizes sizes; /* of each thing with all its slots */
	enum slice_detail slice_detail;
	uint32_t followed_kinds; /* a bit for each */
	struct sink consumers;
	size_t host_count;
	struct host_state hosts[];
};

/* A `host_count` of 0 counts as 1. NULL if out of memory. */
struct state *state__create(size_t host_count);
void state__destroy(struct state *state);

static inline void state__destroy_at_exit(struct state **state)
{
	state__destroy(*state);
}

/* The type of a local state that is destroyed at the end of its scope. */
#define AUTO_STATE CLEANUP(state__destroy_at_exit) struct state *

/* Only before the first event. */
struct state_slot state__claim(struct state *state, struct slot_sizes sizes,
			       enum slice_detail detail);

/* Likewise. It costs time at every switch and waking. */
void state__follow_waits(struct state *state);

/* For state__follow. */
int state__apply(struct state *state, const struct event *event);

/* Prints any failure. Most events change nothing, and cost only this test. */
static inline int state__follow(struct state *state, const struct event *event)
{
	return state->followed_kinds >> event->kind & 1 ? state__apply(state, event) : 0;
}

/* A sink that follows each event, and then gives it to `consumers`. */
struct sink state__sink(struct state *state, struct sink consumers);

/* Finds the thread, or adds one that is not described. NULL if out of memory. */
struct live_thread *state__need_thread(struct state *state, uint16_t host, uint32_t tid);

static inline struct live_thread *state__thread(const struct state *state, uint16_t host,
						uint32_t tid)
{
	return idmap__get(&state->hosts[host].threads_by_tid, tid);
}

static inline struct live_process *state__process(const struct state *state, uint16_t host,
						  uint32_t pid)
{
	return idmap__get(&state->hosts[host].processes_by_pid, pid);
}

static inline struct live_track *state__track(const struct state *state, uint16_t host,
					      uint64_t key)
{
	return idmap__get(&state->hosts[host].tracks_by_key, key);
}

/* The key of the lane that a slice is on. */
static inline uint64_t state__lane_key(const struct state *state, const struct event *event)
{
	const struct live_thread *thread = NULL;

	if (event->slice.kind == SLICE_FUNCTION)
		thread = state__thread(state, event->host, event->tid);
	return event__lane_key(event, thread ? thread->info.pid : 0);
}

/* A consumer's bytes on a thing, by the offset of that kind in its slot. NULL for no thing. */
static inline void *slot_of(const void *thing, uint32_t offset)
{
	return thing ? (char *)thing + offset : NULL;
}

/* The outermost has index 0. */
static inline struct open_slice *state__slice_at(const struct state *state,
						 const struct slice_stack *stack, uint32_t index)
{
	return (struct open_slice *)(stack->slices.data + index * state->sizes.slice);
}

/* The slice's begin, valid until the stack changes. */
struct event slice_stack__begin(const struct slice_stack *stack, const struct open_slice *slice);
