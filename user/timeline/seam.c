#include "timeline/seam.h"

#include <errno.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/util.h"
#include "model/clone.h"
#include "model/moment.h"

/* A block is known by its end, since a dump shortens one that began before it. */
static uint64_t key_of(const struct event *event)
{
	bool is_sample = event->kind == EVENT_SAMPLE;
	uint64_t end_ns = event__moment(event) + (is_sample ? event->sample->weight_ns : 0);
	uint64_t lane = is_sample ? 0 : event__lane_key(event, 0);
	uint64_t words[] = { event->kind, event->host, event->tid, end_ns, lane };

	return hash__words(words, ARRAY_SIZE(words));
}

int seam__is_news(struct seam *seam, const struct event *event)
{
	uint64_t key;

	/* The uniter drops a reading of time that is covered already. */
	if (event->kind == EVENT_METRICS)
		return 1;
	key = key_of(event);
	if (event->ts != seam->newest_ts)
		seam->newest.count = 0;
	seam->newest_ts = event->ts;
	if (vector__append(&seam->newest, key))
		return log__out_of_memory();
	return !idmap__get(&seam->at_ends, key);
}

int seam__end_piece(struct seam *seam)
{
	vector__for_each (&seam->newest, key)
		if (idmap__put(&seam->at_ends, *key, seam))
			return log__out_of_memory();
	seam->newest.count = 0;
	return 0;
}

static uint64_t track_of(const struct event *event)
{
	if (event->kind == EVENT_SOURCE)
		return event__track_key(event);
	return event__is_slice(event) ? event__lane_key(event, 0) : 0;
}

/* In a file, no two events of a track share a time. */
static uint64_t tie_key(const struct event *event)
{
	uint64_t words[] = { event->kind, event->host, event->tid,
			     event->cpu,  event->ts,   track_of(event) };

	return hash__words(words, ARRAY_SIZE(words));
}

int seam__note_tie(struct seam *seam, const struct event *event, uint64_t end)
{
	if (idmap__put(&seam->moved_ties, tie_key(event), (void *)(uintptr_t)end))
		return log__out_of_memory();
	return 0;
}

/* A piece that resumes exactly at that end lacks the tie, and has its own event at that time. */
bool seam__repeats_tie(const struct seam *seam, const struct event *event, uint64_t resumes_ns)
{
	uint64_t end = (uintptr_t)idmap__get(&seam->moved_ties, tie_key(event));

	return end && end != resumes_ns;
}

int seam__postpone(struct seam *seam, const struct event *event, uint64_t ts)
{
	struct event *copy = heap__reserve(&seam->postponed, 1) ? NULL : event__clone(event);

	if (!copy)
		return log__out_of_memory();
	copy->ts = ts;
	heap__push(&seam->postponed, ts, copy);
	return 0;
}

struct event *seam__take(struct seam *seam)
{
	struct event *event = heap__top(&seam->postponed)->item;

	heap__pop(&seam->postponed);
	return event;
}

void seam__free(struct seam *seam)
{
	while (seam->postponed.count)
		free(seam__take(seam));
	heap__free(&seam->postponed);
	vector__free(&seam->newest);
	idmap__clear(&seam->at_ends, NULL);
	idmap__clear(&seam->moved_ties, NULL);
}
