#include "timeline/unite/meters.h"

#include <string.h>

#include "base/hash.h"
#include "base/log.h"

/* Below UINT64_MAX, so that a double converts safely. */
#define MAX_VALUE 1e19

struct meter {
	uint32_t owner;
	uint64_t covered_until;
};

struct shared_meters shared_meters__init(bool labels_targets)
{
	return (struct shared_meters){ .labels_targets = labels_targets };
}

void shared_meters__free(struct shared_meters *meters)
{
	idmap__clear(&meters->by_key, free);
}

/* When one recording takes over from another, its first reading covers some time twice. */
static void trim(struct metrics *metrics, uint64_t from)
{
	double share =
		(double)(metrics->end_ns - from) / (double)(metrics->end_ns - metrics->begin_ns);

	for (int i = 0; i < METRIC_VALUES; i++)
		if (!metrics__is_level(metrics->group, i))
			metrics->values[i] =
				(uint64_t)MIN((double)metrics->values[i] * share, MAX_VALUE);
	metrics->begin_ns = from;
}

void shared_meters__put(struct story *story, struct shared_meters *meters, struct event event)
{
	struct metrics metrics = *event.metrics;
	struct meter *meter;
	uint64_t key;

	if (metrics.group == METRICS_TARGETS && meters->labels_targets)
		snprintf(metrics.device, sizeof(metrics.device), "%u%.16s", story->recording + 1,
			 event.metrics->device);
	key = hash__bytes(metrics.device, strlen(metrics.device)) * METRIC_GROUPS + metrics.group;
	meter = idmap__get(&meters->by_key, key);
	if (!meter)
		meter = idmap__put_new(&meters->by_key, key, sizeof(*meter));
	if (!meter) {
		story->error = log__out_of_memory();
		return;
	}
	if (!story__owns(story, &meter->owner) || metrics.end_ns <= meter->covered_until)
		return;
	if (metrics.begin_ns < meter->covered_until)
		trim(&metrics, meter->covered_until);
	meter->covered_until = metrics.end_ns;
	event.metrics = &metrics;
	story__emit(story, event);
}

void shared_meters__leave(const struct story *story, struct shared_meters *meters)
{
	struct meter *meter;

	idmap__for_each (&meters->by_key, meter)
		if (meter->owner == story__as_owner(story))
			meter->owner = NO_OWNER;
}
