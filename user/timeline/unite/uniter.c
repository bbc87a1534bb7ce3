#include "timeline/unite/uniter.h"

#include "timeline/unite/cpus.h"
#include "timeline/unite/lanes.h"
#include "timeline/unite/meters.h"
#include "timeline/unite/samples.h"
#include "timeline/unite/slices.h"
#include "timeline/unite/source_lanes.h"
#include "timeline/unite/sources.h"
#include "timeline/unite/tasks.h"

struct uniter {
	struct story story;
	struct shared_cpus cpus;
	struct shared_lanes lanes;
	struct shared_source_lanes source_lanes;
	struct shared_meters meters;
	struct u64_vector began; /* by recording; 0 while it is away */
	struct echo point;	 /* of a mark from no known thread */
};

struct state_slot uniter__claim(struct state *state)
{
	/* A source's track has the recording that owns it. */
	struct slot_sizes sizes = { .thread = sizeof(struct shared_thread),
				    .track = sizeof(uint32_t) };

	return state__claim(state, sizes, SLICES_IGNORED);
}

struct uniter *uniter__create(struct state *state, struct state_slot slot, uint16_t host,
			      bool labels_targets, struct sink sink)
{
	struct uniter *uniter = calloc(1, sizeof(*uniter));

	if (!uniter)
		return NULL;
	uniter->story = (struct story){ .state = state, .slot = slot, .host = host, .sink = sink };
	uniter->meters = shared_meters__init(labels_targets);
	return uniter;
}

void uniter__destroy(struct uniter *uniter)
{
	if (!uniter)
		return;
	shared_tasks__free(&uniter->story);
	late_notes__free(&uniter->story.samplers);
	idmap__clear(&uniter->story.sample_covers, free);
	vector__free(&uniter->began);
	shared_lanes__free(&uniter->lanes);
	shared_source_lanes__free(&uniter->source_lanes);
	shared_cpus__free(&uniter->cpus);
	shared_meters__free(&uniter->meters);
	echo__free(&uniter->point);
	free(uniter);
}

/* An instant and a counter of one name are different events. */
static uint64_t point_key(const struct event *event)
{
	const struct name *name =
		event->kind == EVENT_COUNTER ? event->counter.name : event->slice.name;

	return (uint64_t)event->kind << 32 | name->id;
}

static void on_point(struct uniter *uniter, const struct event *event)
{
	struct story *story = &uniter->story;
	struct shared_thread *thread = shared_thread__find(story, event->tid);

	if (!echo__repeats(story, thread ? &thread->point : &uniter->point, point_key(event)))
		story__emit(story, *event);
}

static void on_waking(struct story *story, const struct event *event)
{
	struct shared_thread *thread = shared_thread__find(story, event->tid);

	if (thread)
		thread->has_thread_state = true;
	if (!thread || !echo__repeats(story, &thread->waking, 0))
		story__emit(story, *event);
}

static void on_thread_state(struct story *story, const struct event *event)
{
	struct shared_thread *thread = shared_thread__find(story, event->tid);

	if (thread && thread->has_thread_state)
		return;
	if (thread)
		thread->has_thread_state = true;
	story__emit(story, *event);
}

static void on_slice(struct uniter *uniter, const struct event *event)
{
	struct story *story = &uniter->story;
	struct shared_thread *thread = shared_thread__find(story, event->tid);

	if (event->slice.lane)
		shared_lanes__put(story, &uniter->lanes, *event,
				  thread ? thread->live->info.pid : 0);
	else if (thread)
		shared_slices__put_on_thread(story, &thread->slices, event);
	else
		story__emit(story, *event);
}

static struct story *turn_to(struct uniter *uniter, uint32_t recording, uint64_t ts)
{
	uint64_t *began_ns = vector__reach(&uniter->began, recording);

	if (began_ns && !*began_ns)
		*began_ns = ts;
	uniter->story.began_ns = began_ns ? *began_ns : 0;
	uniter->story.recording = recording;
	uniter->story.now = MAX(uniter->story.now, ts);
	return &uniter->story;
}

int uniter__put(struct uniter *uniter, uint32_t recording, const struct event *event)
{
	struct story *story = turn_to(uniter, recording, event->ts);

	switch (event->kind) {
	case EVENT_SWITCH:
		shared_cpus__switch(story, &uniter->cpus, event);
		break;
	case EVENT_WAKING:
		on_waking(story, event);
		break;
	case EVENT_THREAD_STATE:
		on_thread_state(story, event);
		break;
	case EVENT_INSTANT:
	case EVENT_COUNTER:
		on_point(uniter, event);
		break;
	case EVENT_SAMPLE:
		shared_samples__put(story, *event);
		break;
	case EVENT_FORK:
		shared_tasks__fork(story, event);
		break;
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
		on_slice(uniter, event);
		break;
	case EVENT_METRICS:
		shared_meters__put(story, &uniter->meters, *event);
		break;
	case EVENT_PROCESS:
		shared_tasks__process(story, event);
		break;
	case EVENT_THREAD:
		shared_tasks__thread(story, event);
		break;
	case EVENT_THREAD_END:
		shared_tasks__end(story, event);
		break;
	case EVENT_SOURCE:
		if (shared_source_lanes__take(event))
			shared_source_lanes__put(story, &uniter->source_lanes, event);
		else
			shared_sources__put(story, event);
		break;
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		shared_cpus__gap(story, &uniter->cpus, event);
		break;
	case EVENT_WAIT:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_APP_TRACK:
	case EVENT_APP:
		story__emit(story, *event);
		break;
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return story->error;
}

int uniter__leave(struct uniter *uniter, uint32_t recording, uint64_t ts)
{
	struct story *story = turn_to(uniter, recording, ts);

	shared_lanes__leave(story, &uniter->lanes);
	shared_source_lanes__leave(story, &uniter->source_lanes);
	shared_sources__leave(story);
	shared_tasks__leave(story);
	shared_cpus__leave(story, &uniter->cpus);
	shared_samples__leave(story);
	shared_meters__leave(story, &uniter->meters);
	if (recording < uniter->began.count)
		uniter->began.items[recording] = 0;
	return story->error;
}
