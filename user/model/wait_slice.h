/* How a long wait is shown on a timeline. The slices are made anew by whatever writes one. */
#pragma once

#include "model/state.h"

#define WAIT_TRACK_NAME "Waits"
#define WAIT_CATEGORY "wait"
#define MAX_WAIT_NOTES 6

/* All that a slice's notes say, but for the names of threads. */
struct wait_facts {
	uint32_t holder_tid;
	struct waker waker;
	uint8_t kind; /* enum resource_kind */
	bool has_ended, began_unseen, is_in_doubt;
};

/* The slice's name is its resource's. */
struct wait_slice {
	uint8_t note_count;
	struct wait_note {
		const char *key;
		size_t key_size, text_size;
		char text[THREAD_NAME_SIZE + 16];
	} notes[MAX_WAIT_NOTES];
};

/* For a wait that has a resource. It may be the thread's current one, which has not ended. */
static inline struct wait_facts
wait_facts__of(const struct state *state, const struct live_thread *thread, const struct wait *wait)
{
	return (struct wait_facts){
		.holder_tid = wait->blocking.holder_tid,
		.waker = wait->waker,
		.kind = wait->blocking.resource->kind,
		.has_ended = wait != &thread->waits.current,
		.began_unseen = wait->began_unseen,
		.is_in_doubt = state->hosts[thread->host].last_gap_ns > wait->begin_ns,
	};
}

/* The name of a thread that was not described is NULL. */
void wait_slice__describe(struct wait_slice *slice, const struct wait_facts *facts,
			  const char *holder_name, const char *waker_name);

/* Both steps at once. */
void wait_slice__of(struct wait_slice *slice, const struct state *state,
		    const struct live_thread *thread, const struct wait *wait);
