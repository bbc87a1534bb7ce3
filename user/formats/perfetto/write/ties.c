#include "formats/perfetto/write/ties.h"

#include "model/moment.h"

/* Lanes come and go, and a tie needs only the latest, so their table can simply start again. */
#define MAX_LANES 65536

/* The latest event of a track on which events may be shown earlier than they come. */
struct latest {
	uint64_t true_ts, written_ts;
};

struct thread_times {
	uint64_t sched;
	struct latest slices;
	uint64_t newest_slice;	   /* on any track, which the thread's end has to follow */
	struct latest description; /* its first */
};

struct state_slot ties__claim(struct state *state)
{
	return state__claim(state,
			    (struct slot_sizes){ .thread = sizeof(struct thread_times),
						 .track = sizeof(struct latest) },
			    SLICES_IGNORED);
}

struct ties ties__init(struct state *state, struct state_slot slot)
{
	return (struct ties){ .state = state, .slot = slot };
}

void ties__free(struct ties *ties)
{
	vector__free(&ties->switches);
	vector__free(&ties->gaps);
	idmap__clear(&ties->lanes, free);
}

static inline const struct event *at_time(struct ties *ties, const struct event *event, uint64_t ts)
{
	if (ts == event->ts)
		return event;
	ties->moved = *event;
	ties->moved.ts = ts;
	return &ties->moved;
}

/* Puts an event on up to three tracks, of which the last two may be NULL. */
static inline const struct event *put_on(struct ties *ties, const struct event *event,
					 uint64_t *track, struct thread_times *own,
					 struct thread_times *other)
{
	uint64_t ts = MAX(event->ts, *track + 1);

	if (own)
		ts = MAX(ts, own->sched + 1);
	if (other)
		other->sched = ts = MAX(ts, other->sched + 1);
	if (own)
		own->sched = ts;
	*track = ts;
	return at_time(ties, event, ts);
}

/* A time that truly lies before the latest is no tie, as when a slice was cut before its piece. */
static inline uint64_t after(const struct latest *latest, uint64_t true_ts, uint64_t ts)
{
	return true_ts >= latest->true_ts ? MAX(ts, latest->written_ts + 1) : ts;
}

/* A slice that was cut is shown as ending at the cut, and that is the time that has to differ. */
static inline const struct event *put_slice(struct ties *ties, const struct event *event,
					    struct latest *track, struct thread_times *thread)
{
	bool is_cut = event__is_cut_end(event);
	uint64_t true_ts = is_cut ? event->slice.cut_ns : event->ts;
	uint64_t shown = after(track, true_ts, true_ts);

	if (thread) {
		shown = after(&thread->description, true_ts, shown);
		thread->newest_slice = MAX(thread->newest_slice, MAX(shown, event->ts));
	}
	if (true_ts >= track->true_ts)
		*track = (struct latest){ true_ts, shown };
	if (shown == true_ts)
		return event;
	ties->moved = *event;
	ties->moved.ts = MAX(event->ts, shown);
	if (is_cut)
		ties->moved.slice.cut_ns = shown;
	return &ties->moved;
}

static const struct event *put_on_lane(struct ties *ties, const struct event *event,
				       struct thread_times *thread)
{
	uint64_t key = state__lane_key(ties->state, event);
	struct latest *lane = idmap__get(&ties->lanes, key);

	if (!lane && ties->lanes.count == MAX_LANES)
		idmap__clear(&ties->lanes, free);
	if (!lane)
		lane = idmap__put_new(&ties->lanes, key, sizeof(*lane));
	return lane ? put_slice(ties, event, lane, thread) : NULL;
}

static const struct event *put_description(struct ties *ties, const struct event *event,
					   struct thread_times *thread)
{
	const struct event *written = put_on(ties, event, &ties->tasks, thread, NULL);

	if (!thread->description.written_ts)
		thread->description = (struct latest){ event->ts, written->ts };
	return written;
}

/* Perfetto must not hear of a thread before its birth. */
static const struct event *put_sample(struct ties *ties, const struct event *event,
				      const struct thread_times *thread)
{
	uint64_t at_ns = event->sample->at_ns;

	if (thread)
		at_ns = after(&thread->description, at_ns, at_ns);
	if (at_ns == event->sample->at_ns)
		return event;
	ties->moved_sample = *event->sample;
	ties->moved_sample.at_ns = at_ns;
	ties->moved = *event;
	ties->moved.ts = MAX(event->ts, at_ns);
	ties->moved.sample = &ties->moved_sample;
	return &ties->moved;
}

const struct event *ties__break(struct ties *ties, const struct event *event,
				struct event_threads threads)
{
	struct thread_times *own = slot_of(threads.own, ties->slot.thread);
	uint64_t *track;

	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		if (event->slice.lane)
			return put_on_lane(ties, event, own);
		return own ? put_slice(ties, event, &own->slices, own) : event;
	case EVENT_SWITCH:
	case EVENT_WAKING:
		track = vector__reach(&ties->switches, event->cpu);
		return track ? put_on(ties, event, track, own,
				      slot_of(threads.other, ties->slot.thread))
			     : NULL;
	case EVENT_THREAD_STATE:
		return own ? put_on(ties, event, &own->sched, NULL, NULL) : event;
	case EVENT_FORK:
	case EVENT_PROCESS:
		return put_on(ties, event, &ties->tasks, NULL, NULL);
	case EVENT_THREAD:
		return put_description(ties, event, own);
	case EVENT_THREAD_END:
		if (own)
			own->sched = MAX(own->sched, own->newest_slice);
		return put_on(ties, event, &ties->tasks, own, NULL);
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		track = vector__reach(&ties->gaps, event->cpu);
		return track ? put_on(ties, event, track, NULL, NULL) : NULL;
	case EVENT_SOURCE:
		return put_slice(ties, event, slot_of(ties->state->track, ties->slot.track), own);
	case EVENT_SAMPLE:
		return put_sample(ties, event, own);
	case EVENT_APP_TRACK:
	case EVENT_APP:
		/* These may share a time, but must be read after the tasks that they hang under. */
		ties->apps = MAX(event->ts, MAX(ties->apps, ties->tasks));
		return at_time(ties, event, ties->apps);
	case EVENT_COUNTER:
	case EVENT_METRICS:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return event;
}
