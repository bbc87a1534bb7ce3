#include "formats/perfetto/write/ties.h"

/* Lanes come and go, and a tie needs only the latest, so their table can simply start again. */
#define MAX_LANES 65536

#define GAP_TRACK(cpu) CPU_TRACK(MAX_CPUS + (cpu))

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
	idmap__clear(&ties->burst, NULL);
	idmap__clear(&ties->lanes, free);
}

static const struct event *at_time(struct ties *ties, const struct event *event, uint64_t ts)
{
	if (ts == event->ts)
		return event;
	ties->moved = *event;
	ties->moved.ts = ts;
	return &ties->moved;
}

static int note_in_burst(struct ties *ties, struct tracks tracks, uint64_t ts)
{
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tracks.of) && !error; i++)
		if (tracks.of[i])
			error = idmap__put(&ties->burst, tracks.of[i], (void *)(uintptr_t)(ts + 1));
	return error;
}

/* Places an event that comes in time order, at `earliest` or after. NULL if out of memory. */
static const struct event *put_on(struct ties *ties, const struct event *event,
				  struct tracks tracks, uint64_t earliest)
{
	uint64_t ts = MAX(event->ts, earliest);

	if (event->ts > ties->newest_ts && ts == event->ts) {
		ties->newest_ts = ts;
		ties->is_lone = true;
		ties->lone = tracks;
		return event;
	}
	if (ties->is_lone) {
		ties->is_lone = false;
		idmap__clear(&ties->burst, NULL);
		if (note_in_burst(ties, ties->lone, ties->newest_ts))
			return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tracks.of); i++) {
		uint64_t free_from = (uintptr_t)idmap__get(&ties->burst, tracks.of[i]);

		ts = MAX(ts, free_from);
	}
	ties->newest_ts = MAX(ties->newest_ts, ts);
	return note_in_burst(ties, tracks, ts) ? NULL : at_time(ties, event, ts);
}

/* Descriptions keep their order among themselves, so they may share a time. */
static const struct event *put_description(struct ties *ties, const struct event *event,
					   uint32_t tid)
{
	const struct event *written =
		put_on(ties, event, (struct tracks){ { tid } }, ties->descriptions_from);

	if (written) {
		ties->descriptions_from = written->ts;
		ties->births_from = written->ts + 1;
	}
	return written;
}

static const struct event *put_birth_or_end(struct ties *ties, const struct event *event,
					    uint64_t earliest)
{
	const struct event *written = put_on(ties, event, (struct tracks){ { event->tid } },
					     MAX(earliest, ties->births_from));

	if (written)
		ties->descriptions_from = ties->births_from = written->ts + 1;
	return written;
}

/* A time that truly lies before the latest is no tie, as when a slice was cut before its piece. */
static uint64_t after(const struct latest *latest, uint64_t true_ts, uint64_t ts)
{
	return true_ts >= latest->true_ts ? MAX(ts, latest->written_ts + 1) : ts;
}

/* A slice that was cut is shown as ending at the cut, and that is the time that has to differ. */
static const struct event *put_slice(struct ties *ties, const struct event *event,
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

static const struct event *put_thread(struct ties *ties, const struct event *event,
				      struct thread_times *thread)
{
	const struct event *written = put_description(ties, event, event->tid);

	if (!written || thread->description.written_ts)
		return written;
	thread->description = (struct latest){ event->ts, written->ts };
	if (written->ts > thread->slices.written_ts)
		thread->slices = thread->description;
	return written;
}

static const struct event *put_thread_end(struct ties *ties, const struct event *event)
{
	const struct thread_times *thread = slot_of(ties->state->ended_thread, ties->slot.thread);
	uint64_t last_slice = thread ? MAX(thread->slices.written_ts, thread->newest_slice) : 0;

	return put_birth_or_end(ties, event, last_slice + 1);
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

const struct event *ties__break(struct ties *ties, const struct event *event)
{
	struct thread_times *own =
		slot_of(state__thread(ties->state, event->host, event->tid), ties->slot.thread);

	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		if (event->slice.lane)
			return put_on_lane(ties, event, own);
		return own ? put_slice(ties, event, &own->slices, own) : event;
	case EVENT_SWITCH:
		return put_on(ties, event,
			      (struct tracks){ { CPU_TRACK(event->cpu), event->tid,
						 event->switched.next_tid } },
			      0);
	case EVENT_WAKING:
		return put_on(ties, event,
			      (struct tracks){ { CPU_TRACK(event->cpu), event->tid,
						 event->waking.waker_tid } },
			      0);
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
		return put_on(ties, event, (struct tracks){ { event->tid } }, 0);
	case EVENT_FORK:
		return put_birth_or_end(ties, event, 0);
	case EVENT_PROCESS:
		return put_description(ties, event, 0);
	case EVENT_THREAD:
		return put_thread(ties, event, own);
	case EVENT_THREAD_END:
		return put_thread_end(ties, event);
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		return put_on(ties, event, (struct tracks){ { GAP_TRACK(event->cpu) } }, 0);
	case EVENT_SOURCE:
		return put_slice(ties, event, slot_of(ties->state->track, ties->slot.track), own);
	case EVENT_SAMPLE:
		return put_sample(ties, event, own);
	case EVENT_APP_TRACK:
	case EVENT_APP:
		/* These may share a time, but must be read after the tasks that they hang under. */
		ties->app_ts = MAX(event->ts, MAX(ties->app_ts, ties->descriptions_from));
		return at_time(ties, event, ties->app_ts);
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
