#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/util.h"
#include "timeline/unite/state.h"

struct meter {
	uint32_t owner;
	uint64_t covered_until;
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

	if (uniter)
		*uniter = (struct uniter){ .state = state,
					   .slot = slot,
					   .host = host,
					   .labels_targets = labels_targets,
					   .sink = sink };
	return uniter;
}

void uniter__destroy(struct uniter *uniter)
{
	if (!uniter)
		return;
	shared_tasks__free(uniter);
	shared_slices__free_lanes(uniter);
	late_notes__free(&uniter->samplers);
	idmap__clear(&uniter->cpus, free);
	idmap__clear(&uniter->gaps, NULL);
	idmap__clear(&uniter->meters, free);
	buffer__free(&uniter->point.tellers);
	free(uniter);
}

void uniter__emit(struct uniter *uniter, struct event event)
{
	event.host = uniter->host;
	event.ts = uniter->now;
	if (!uniter->error)
		uniter->error = sink__put(&uniter->sink, &event);
}

static bool has_told(const struct echo *echo, uint32_t recording)
{
	for (size_t i = 0; i < BUFFER_COUNT(&echo->tellers, uint32_t); i++)
		if (BUFFER_ITEMS(&echo->tellers, uint32_t)[i] == recording)
			return true;
	return false;
}

static bool is_echo(struct uniter *uniter, struct echo *echo, uint64_t key)
{
	bool is_echo = echo->tellers.size && echo->key == key && uniter->now - echo->ts < ECHO_NS &&
		       !has_told(echo, uniter->recording);

	echo->key = key;
	echo->ts = uniter->now;
	if (!is_echo)
		echo->tellers.size = 0;
	if (buffer__append(&echo->tellers, &uniter->recording, sizeof(uniter->recording)))
		uniter->error = log__out_of_memory();
	return is_echo;
}

bool uniter__owns(struct uniter *uniter, uint32_t *owner)
{
	if (*owner == NO_OWNER)
		*owner = uniter->recording + 1;
	return *owner == uniter->recording + 1;
}

/* When one recording takes over from another, its first reading covers some time twice. */
static void trim(struct metrics *metrics, uint64_t from)
{
	double share =
		(double)(metrics->end_ns - from) / (double)(metrics->end_ns - metrics->begin_ns);

	for (int i = 0; i < METRIC_VALUES; i++)
		if (!metrics__is_level(metrics->group, i))
			metrics->values[i] =
				(uint64_t)MIN((double)metrics->values[i] * share, 1e19);
	metrics->begin_ns = from;
}

static void on_metrics(struct uniter *uniter, struct event event)
{
	struct metrics metrics = *event.metrics;
	struct meter *meter;
	uint64_t key;

	if (metrics.group == METRICS_TARGETS && uniter->labels_targets)
		snprintf(metrics.device, sizeof(metrics.device), "%u%.16s", uniter->recording + 1,
			 event.metrics->device);
	key = hash__bytes(metrics.device, strlen(metrics.device)) * METRIC_GROUPS + metrics.group;
	meter = idmap__get(&uniter->meters, key);
	if (!meter && !(meter = idmap__put_new(&uniter->meters, key, sizeof(*meter)))) {
		uniter->error = log__out_of_memory();
		return;
	}
	if (!uniter__owns(uniter, &meter->owner) || metrics.end_ns <= meter->covered_until)
		return;
	if (metrics.begin_ns < meter->covered_until)
		trim(&metrics, meter->covered_until);
	meter->covered_until = metrics.end_ns;
	event.metrics = &metrics;
	uniter__emit(uniter, event);
}

static void on_thread_event(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = uniter__thread(uniter, event->tid);
	struct echo *point = thread ? &thread->point : &uniter->point;
	bool is_repeat;

	if (event->kind == EVENT_INSTANT || event->kind == EVENT_COUNTER)
		is_repeat =
			is_echo(uniter, point,
				event->kind == EVENT_COUNTER ? event->counter.name->id * 2ULL
							     : event->slice.name->id * 2ULL + 1);
	else if (!thread)
		is_repeat = false;
	else if (event->kind == EVENT_WAKING)
		is_repeat = is_echo(uniter, &thread->waking, 0);
	else
		is_repeat = thread->state_is_known;
	if (thread && (event->kind == EVENT_WAKING || event->kind == EVENT_THREAD_STATE))
		thread->state_is_known = true;
	if (!is_repeat)
		uniter__emit(uniter, *event);
}

int uniter__put(struct uniter *uniter, uint32_t recording, const struct event *event)
{
	uniter->recording = recording;
	uniter->now = MAX(uniter->now, event->ts);
	switch (event->kind) {
	case EVENT_SWITCH:
		shared_cpus__switch(uniter, event);
		break;
	case EVENT_WAKING:
	case EVENT_THREAD_STATE:
	case EVENT_INSTANT:
	case EVENT_COUNTER:
		on_thread_event(uniter, event);
		break;
	case EVENT_SAMPLE:
		shared_samples__put(uniter, *event);
		break;
	case EVENT_FORK:
		shared_tasks__fork(uniter, event);
		break;
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
		shared_slices__put(uniter, event);
		break;
	case EVENT_METRICS:
		on_metrics(uniter, *event);
		break;
	case EVENT_PROCESS:
		shared_tasks__process(uniter, event);
		break;
	case EVENT_THREAD:
		shared_tasks__thread(uniter, event);
		break;
	case EVENT_THREAD_END:
		shared_tasks__end(uniter, event);
		break;
	case EVENT_SOURCE:
		shared_sources__put(uniter, event);
		break;
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		shared_cpus__gap(uniter, event);
		break;
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_APP_TRACK:
	case EVENT_APP:
		uniter__emit(uniter, *event);
		break;
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return uniter->error;
}

int uniter__leave(struct uniter *uniter, uint32_t recording, uint64_t ts)
{
	struct meter *meter;

	uniter->recording = recording;
	uniter->now = MAX(uniter->now, ts);
	shared_slices__leave_lanes(uniter);
	shared_sources__leave(uniter);
	shared_tasks__leave(uniter);
	shared_cpus__leave(uniter);
	shared_samples__leave(uniter);
	idmap__for_each (&uniter->meters, meter)
		if (meter->owner == recording + 1)
			meter->owner = NO_OWNER;
	return uniter->error;
}
