#include "timeline/unite/shared_thread.h"

struct holder *shared_thread__holder(const struct story *story, const struct shared_thread *thread)
{
	vector__for_each (&thread->holders, holder)
		if (holder->recording == story->recording)
			return holder;
	return NULL;
}

bool shared_thread__drop_holder(const struct story *story, struct shared_thread *thread)
{
	struct holder *holder = shared_thread__holder(story, thread);

	if (holder)
		*holder = *vector__pop(&thread->holders);
	return holder;
}

bool shared_thread__is_traced_by_another(const struct story *story,
					 const struct shared_thread *thread)
{
	vector__for_each (&thread->holders, holder)
		if (holder->traces && holder->recording != story->recording)
			return true;
	return false;
}

bool shared_thread__is_overheard(const struct story *story, uint32_t tid)
{
	const struct shared_thread *thread = shared_thread__find(story, tid);
	const struct holder *holder = thread ? shared_thread__holder(story, thread) : NULL;

	return thread && !(holder && holder->traces) &&
	       shared_thread__is_traced_by_another(story, thread);
}
