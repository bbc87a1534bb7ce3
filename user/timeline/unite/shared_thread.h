/* The uniter's slot on a thread, and the recordings that know that thread. */
#pragma once

#include "timeline/unite/echo.h"
#include "timeline/unite/shared_stack.h"

struct holder {
	uint32_t recording;
	bool traces;
};

struct shared_thread {
	const struct live_thread *live; /* NULL until the uniter has heard of it */
	bool has_thread_state;		/* the story has told what it is doing */
	bool has_ended;
	uint64_t first_seen;
	VECTOR(struct holder) holders;
	struct shared_cpu *cpu;
	struct shared_stack slices;
	struct echo waking, point;
};

static inline struct shared_thread *shared_thread__find(const struct story *story, uint32_t tid)
{
	struct shared_thread *thread =
		slot_of(state__thread(story->state, story->host, tid), story->slot.thread);

	return thread && thread->live ? thread : NULL;
}

/* The entry of the recording in hand, or NULL. */
struct holder *shared_thread__holder(const struct story *story, const struct shared_thread *thread);

/* Returns whether the recording in hand was one. */
bool shared_thread__drop_holder(const struct story *story, struct shared_thread *thread);

bool shared_thread__is_traced_by_another(const struct story *story,
					 const struct shared_thread *thread);

/* Whether only another recording traces the thread, and this one merely hears its marks. */
bool shared_thread__is_overheard(const struct story *story, uint32_t tid);
