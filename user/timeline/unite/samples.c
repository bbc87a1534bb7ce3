/* A thread's stacks come from one recording at a time. They come late, also after its end. */
#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "timeline/unite/state.h"

/* Far longer than a stack is late. */
#define GENERATION_NS (10 * NS_PER_S)

struct sampler {
	uint32_t owner;
	uint64_t covered_until; /* by owners that have left */
};

/* One that is not asked for during a whole generation is forgotten. */
static struct sampler *sampler_of(struct samplers *samplers, uint32_t tid, uint64_t now)
{
	struct sampler *sampler, *older;

	if (now - samplers->generation_ts > GENERATION_NS) {
		idmap__clear(&samplers->older, free);
		*samplers = (struct samplers){ .older = samplers->recent, .generation_ts = now };
	}
	sampler = idmap__get(&samplers->recent, tid);
	if (sampler)
		return sampler;
	sampler = idmap__put_new(&samplers->recent, tid, sizeof(*sampler));
	older = idmap__get(&samplers->older, tid);
	if (sampler && older)
		*sampler = *older;
	return sampler;
}

void shared_samples__put(struct uniter *uniter, struct event event)
{
	struct sampler *sampler = sampler_of(&uniter->samplers, event.tid, uniter->now);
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

void shared_samples__forget(struct uniter *uniter, uint32_t tid)
{
	free(idmap__remove(&uniter->samplers.recent, tid));
	free(idmap__remove(&uniter->samplers.older, tid));
}

static void hand_over(const struct uniter *uniter, const struct idmap *generation)
{
	struct sampler *sampler;

	idmap__for_each (generation, sampler)
		if (sampler->owner == uniter->recording + 1)
			*sampler = (struct sampler){ NO_OWNER, uniter->now };
}

void shared_samples__leave(struct uniter *uniter)
{
	hand_over(uniter, &uniter->samplers.recent);
	hand_over(uniter, &uniter->samplers.older);
}

void shared_samples__free(struct uniter *uniter)
{
	idmap__clear(&uniter->samplers.recent, free);
	idmap__clear(&uniter->samplers.older, free);
}
