#include "timeline/unite/samples.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"

struct sampler {
	uint32_t owner;
	uint64_t covered_until; /* by owners that have left */
};

void shared_samples__put(struct story *story, struct event event)
{
	struct sampler *sampler =
		late_notes__need(&story->samplers, event.tid, sizeof(*sampler), story->now);
	struct sample sample = *event.sample;
	uint64_t end_ns = sample.at_ns + (sample.kind == SAMPLE_BLOCKED ? sample.weight_ns : 0);

	if (!sampler) {
		story->error = log__out_of_memory();
		return;
	}
	if (end_ns <= sampler->covered_until || !story__owns(story, &sampler->owner))
		return;
	if (sample.at_ns < sampler->covered_until) {
		sample.at_ns = sampler->covered_until;
		sample.weight_ns = end_ns - sample.at_ns;
	}
	event.sample = &sample;
	story__emit(story, event);
}

static void hand_over(void *note, void *context)
{
	const struct story *story = context;
	struct sampler *sampler = note;

	if (sampler->owner == story__as_owner(story))
		*sampler = (struct sampler){ NO_OWNER, story->now };
}

void shared_samples__leave(struct story *story)
{
	late_notes__visit(&story->samplers, hand_over, story);
}
