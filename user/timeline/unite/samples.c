/* A thread's stacks come from one recording at a time. They come late, also after its end. */
#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "timeline/unite/state.h"

struct sampler {
	uint32_t owner;
	uint64_t covered_until; /* by owners that have left */
};

void shared_samples__put(struct uniter *uniter, struct event event)
{
	struct sampler *sampler =
		late_notes__need(&uniter->samplers, event.tid, sizeof(*sampler), uniter->now);
	struct sample sample = *event.sample;
	uint64_t end_ns = sample.at_ns + (sample.blocked ? sample.weight_ns : 0);

	if (!sampler) {
		uniter->error = log__out_of_memory();
		return;
	}
	if (end_ns <= sampler->covered_until || !uniter__owns(uniter, &sampler->owner))
		return;
	if (sample.at_ns < sampler->covered_until) {
		sample.at_ns = sampler->covered_until;
		sample.weight_ns = end_ns - sample.at_ns;
	}
	event.sample = &sample;
	uniter__emit(uniter, event);
}

static void hand_over(void *note, void *context)
{
	const struct uniter *uniter = context;
	struct sampler *sampler = note;

	if (sampler->owner == uniter->recording + 1)
		*sampler = (struct sampler){ NO_OWNER, uniter->now };
}

void shared_samples__leave(struct uniter *uniter)
{
	late_notes__visit(&uniter->samplers, hand_over, uniter);
}
