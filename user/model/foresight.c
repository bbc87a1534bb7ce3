#include "model/foresight.h"

/* Each loop is short and has few branches to mispredict, so its misses overlap. */
void state__foresee(const struct state *state, const struct event *events, size_t count)
{
	const struct idmap table = state->hosts[0].threads_by_tid;
	size_t slots_size = state->sizes.thread - sizeof(struct live_thread), tid_count = 0;
	size_t hot_size = state->sizes.thread - offsetof(struct live_thread, info.name);
	uint32_t changing_tids[2 * FORESEEN_EVENTS];

	_Static_assert(offsetof(struct event, switched.next_tid) ==
			       offsetof(struct event, waking.waker_tid),
		       "one load serves both");
	for (size_t i = 0; i < count; i++) {
		idmap__prefetch(&table, events[i].tid);
		changing_tids[tid_count] = events[i].tid;
		changing_tids[tid_count + 1] = events[i].switched.next_tid;
		tid_count += 2 * (size_t)event__is_sched(&events[i]);
	}
	for (size_t i = 1; i < tid_count; i += 2)
		idmap__prefetch(&table, changing_tids[i]);
	for (size_t i = 0; i < count; i++) {
		const struct live_thread *thread = idmap__get(&table, events[i].tid);

		if (thread)
			prefetch_range(thread + 1, MIN(slots_size, CACHE_LINE));
	}
	for (size_t i = 0; i < tid_count; i++) {
		const struct live_thread *thread = idmap__get(&table, changing_tids[i]);

		if (thread)
			prefetch_range(thread->info.name, hot_size);
	}
}
