#include "timeline/unite/samples.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"

/* Stacks may come much later than they were taken, so these go by a stack's own time. */
struct sampler {
	uint32_t tid, owner;
	uint64_t owned_from; /* when its owner began */
};

/* A stretch of a thread for which owners that have left gave all the stacks. */
struct cover {
	uint64_t from, until;
};

static bool is_given_by_others(struct story *story, struct sampler *sampler,
			       const struct cover *cover, uint64_t end_ns)
{
	if (cover && end_ns >= cover->from && end_ns <= cover->until)
		return true;
	if (sampler->owner == NO_OWNER)
		sampler->owned_from = story->began_ns;
	return !story__owns(story, &sampler->owner) && end_ns >= sampler->owned_from;
}

void shared_samples__put(struct story *story, struct event event)
{
	struct sampler *sampler =
		late_notes__need(&story->samplers, event.tid, sizeof(*sampler), story->now);
	const struct cover *cover = idmap__get(&story->sample_covers, event.tid);
	struct sample sample = *event.sample;
	uint64_t end_ns = sample.at_ns + (sample.kind == SAMPLE_BLOCKED ? sample.weight_ns : 0);

	if (!sampler) {
		story->error = log__out_of_memory();
		return;
	}
	sampler->tid = event.tid;
	if (is_given_by_others(story, sampler, cover, end_ns))
		return;
	if (cover && sample.at_ns < cover->until && end_ns > cover->until) {
		sample.at_ns = cover->until;
		sample.weight_ns = end_ns - sample.at_ns;
	}
	event.sample = &sample;
	story__emit(story, event);
}

static void hand_over(void *note, void *context)
{
	struct story *story = context;
	struct sampler *sampler = note;
	struct cover *cover = idmap__get(&story->sample_covers, sampler->tid);
	uint64_t from = cover ? MIN(cover->from, sampler->owned_from) : sampler->owned_from;

	if (sampler->owner != story__as_owner(story))
		return;
	sampler->owner = NO_OWNER;
	if (!cover)
		cover = idmap__put_new(&story->sample_covers, sampler->tid, sizeof(*cover));
	if (cover)
		*cover = (struct cover){ from, story->now };
	else
		story->error = log__out_of_memory();
}

void shared_samples__leave(struct story *story)
{
	late_notes__visit(&story->samplers, hand_over, story);
}
