/*
 * Perfetto orders events by time alone, so two that share a track may not share a time. This moves
 * the second on by a nanosecond, and leaves other tracks as they are. The tracks are each CPU's
 * switches and its gaps, each thread's scheduling and its slices, each lane, each track of a
 * source, and the host's births and ends of tasks, which descriptions must not tie with either.
 */
#pragma once

#include "model/moment.h"
#include "model/state.h"

/* The tracks of an event that comes in time order: a thread's is its tid, and 0 is none. */
struct tracks {
	uint32_t of[3];
};

#define CPU_TRACK(cpu) (1U << 31 | (cpu))

/* The latest event of a track whose events may be shown earlier than they come. */
struct latest {
	uint64_t true_ts, written_ts;
};

struct thread_times {
	struct latest description; /* its first */
	uint64_t newest_slice;	   /* on any other track; the thread's end has to follow it */
	struct latest slices;	   /* or else its first description */
};

/* Of one host. */
struct ties {
	struct state *state;
	struct state_slot slot;
	/*
	 * An event in time order can tie only with the newest few. Mostly that is one, whose tracks
	 * are `lone`. Otherwise `burst` has each track's next free time.
	 */
	uint64_t newest_ts;
	bool is_lone;
	struct tracks lone;
	struct idmap burst;
	uint64_t descriptions_from, births_from; /* the earliest for the next; ends go as births */
	uint64_t app_ts;			 /* of the latest */
	struct idmap lanes;
	struct event moved;
	struct sample moved_sample;
};

/* All hosts share the one slot. */
struct state_slot ties__claim(struct state *state);
struct ties ties__init(struct state *state, struct state_slot slot);
void ties__free(struct ties *ties);

/*
 * Gives the event as it is to be written: itself, or a copy that lasts until the next call. NULL if
 * out of memory. Events that have been through this once are not moved again.
 */
const struct event *ties__break(struct ties *ties, const struct event *event);

/*
 * The next two are shortcuts for the hot events. Each takes one that ties with nothing and returns
 * true, or else leaves it to ties__break. This one is for a switch or a waking.
 */
static inline bool ties__pass_sched(struct ties *ties, const struct event *event,
				    uint32_t other_tid)
{
	if (event->ts <= ties->newest_ts)
		return false;
	ties->newest_ts = event->ts;
	ties->is_lone = true;
	ties->lone = (struct tracks){ { CPU_TRACK(event->cpu), event->tid, other_tid } };
	return true;
}

/* For a slice on a thread's own track. */
static inline bool ties__pass_slice(struct ties *ties, const struct event *event,
				    const struct live_thread *thread)
{
	struct thread_times *times = slot_of(thread, ties->slot.thread);

	if (event->ts <= times->slices.written_ts || event__is_cut_end(event))
		return false;
	times->slices = (struct latest){ event->ts, event->ts };
	return true;
}
