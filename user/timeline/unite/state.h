/* The uniter's state, shared by the files of this folder only. */
#pragma once

#include "base/clock.h"
#include "base/idmap.h"
#include "model/late_notes.h"
#include "timeline/unite/uniter.h"

/* Far more than lies between two sightings, even on a virtual CPU that was descheduled. */
#define ECHO_NS (20 * NS_PER_MS)
#define NO_OWNER 0

/* The last event of a kind that has no duration, and who has told of it. */
struct echo {
	uint64_t key, ts;
	struct buffer tellers; /* of uint32_t */
};

struct shared_stack {
	struct buffer open;	/* of struct shared_slice *, as the output has them */
	struct buffer held;	/* of struct hold, as each recording has them */
	struct buffer deferred; /* of struct deferred_mark */
	uint64_t last_change;	/* when the output last began or ended one */
};

struct holder {
	uint32_t recording;
	bool traces;
};

struct shared_thread {
	const struct live_thread *live; /* NULL until the uniter has heard of it */
	bool state_is_known, has_ended;
	uint64_t first_seen;
	struct buffer holders;
	struct shared_cpu *cpu;
	struct shared_stack slices;
	struct echo waking, point;
};

struct uniter {
	struct state *state; /* of what it has emitted */
	struct state_slot slot;
	uint16_t host;
	bool labels_targets;
	struct sink sink;
	int error;
	uint32_t recording; /* of the event in hand */
	uint64_t now;
	struct idmap cpus, gaps, meters;
	struct idmap lanes, held_lanes, latest_lanes;
	struct late_notes samplers;
	struct echo point; /* of a mark from no known thread */
};

static inline struct shared_thread *uniter__thread(const struct uniter *uniter, uint32_t tid)
{
	struct shared_thread *thread =
		slot_of(state__thread(uniter->state, uniter->host, tid), uniter->slot.thread);

	return thread && thread->live ? thread : NULL;
}

/* uniter.c */
void uniter__emit(struct uniter *uniter, struct event event);

/* Takes what has no owner yet. An owner is a recording's number plus one. */
bool uniter__owns(struct uniter *uniter, uint32_t *owner);

/* tasks.c */
void shared_tasks__fork(struct uniter *uniter, const struct event *event);
void shared_tasks__process(struct uniter *uniter, const struct event *event);
void shared_tasks__thread(struct uniter *uniter, const struct event *event);
void shared_tasks__end(struct uniter *uniter, const struct event *event);
bool shared_tasks__traced_by_another(const struct uniter *uniter,
				     const struct shared_thread *thread);
/* Whether only another recording traces the thread, and this one merely hears its marks. */
bool shared_tasks__is_overheard(const struct uniter *uniter, uint32_t tid);
void shared_tasks__leave(struct uniter *uniter);
void shared_tasks__free(struct uniter *uniter);

/* cpus.c */
void shared_cpus__switch(struct uniter *uniter, const struct event *event);
void shared_cpus__gap(struct uniter *uniter, const struct event *event);
void shared_cpus__evict(struct uniter *uniter, struct shared_thread *thread);
void shared_cpus__leave(struct uniter *uniter);

/* sources.c */
void shared_sources__put(struct uniter *uniter, const struct event *event);
void shared_sources__end_thread(struct uniter *uniter, const struct live_thread *thread);
void shared_sources__leave(struct uniter *uniter);

/* samples.c */
void shared_samples__put(struct uniter *uniter, struct event event);
void shared_samples__leave(struct uniter *uniter);

/* slices.c */
void shared_slices__put(struct uniter *uniter, const struct event *event);
/* Lets go of this recording's slices on a thread, or with `all` everyone's. */
void shared_slices__release(struct uniter *uniter, struct shared_thread *thread, bool all);
void shared_slices__leave_lanes(struct uniter *uniter);
void shared_slices__free(struct shared_stack *stack);
void shared_slices__free_lanes(struct uniter *uniter);
