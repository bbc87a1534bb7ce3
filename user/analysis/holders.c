#include "analysis/holders.h"

#include "analysis/gil_waits.h"
#include "model/joins.h"

#define MAX_ENDED_RING 64
#define MAX_ENDED_DEADLOCKS 100

/* A lock that has woken any waiter since its holder was read may have changed hands. */
static uint32_t present_holder(const struct host_analysis *analysis, const struct live_thread *live,
			       const struct blocking *blocking)
{
	const struct wait_table *table = &analysis->report->waits;
	const struct wait_row *row;

	if (resource__is(blocking->resource, RESOURCE_GIL))
		return gil_waits__holder(slot_of(live, analysis->slot.thread));
	if (!resource__is(blocking->resource, RESOURCE_MUTEX) &&
	    !resource__is(blocking->resource, RESOURCE_FILE_LOCK))
		return blocking->holder_tid;
	row = wait_table__find(table, analysis->index, blocking->resource, false);
	if (row ? row->last_end_ns > live->waits.holder_seen_ns
		: table->folded_ns > live->waits.holder_seen_ns)
		return 0;
	return analysis->state->hosts[analysis->index].last_gap_ns > live->waits.holder_seen_ns
		       ? 0
		       : blocking->holder_tid;
}

static void add_thread(struct host_analysis *analysis, struct stuck_threads *threads,
		       const struct live_thread *live, const struct wait *wait)
{
	const struct timed_thread *timed = slot_of(live, analysis->slot.thread);
	union resource_space space;
	const struct resource *resource =
		joins__renamed(analysis->state, analysis->index, &wait->blocking, &space);
	struct stuck_thread thread = {
		.host = analysis->index,
		.pid = live->info.pid,
		.tid = live->tid,
		.entry = timed->row.entry,
		.resource = (struct resource *)(resource ? resource : analysis->report->unrecorded),
		.wait = wait->blocking.wait,
		.is_idle = timed->share == SHARE_IDLE,
		.began_unseen = wait->began_unseen,
		.is_alone = live->process->thread_count == 1,
		.since_ns = wait__since(wait),
		.duration_ns = analysis->now - MIN(analysis->now, wait__since(wait)),
		.holder_tid = present_holder(analysis, live, &wait->blocking),
	};
	const struct live_thread *holder =
		state__thread(analysis->state, analysis->index, thread.holder_tid);

	memcpy(thread.name, live->info.name, sizeof(thread.name));
	thread.holder_entry = roster__entry(analysis->report->roster, holder);
	if (holder)
		memcpy(thread.holder_name, holder->info.name, sizeof(thread.holder_name));
	host_analysis__check(analysis, stuck_threads__add(threads, &thread));
}

static bool is_waiting(const struct host_analysis *analysis, const struct live_thread *live)
{
	const struct timed_thread *timed = host_analysis__timed(analysis, live);

	return timed && timed->is_waiting && live->waits.is_waiting;
}

void holders__finish(struct host_analysis *analysis)
{
	const struct live_thread *live;

	TAILQ_FOREACH (live, &analysis->state->hosts[analysis->index].threads, link)
		if (is_waiting(analysis, live))
			add_thread(analysis, &analysis->report->stuck, live, &live->waits.current);
}

void holders__note_leaving(struct host_analysis *analysis, const struct live_thread *live,
			   const struct wait *wait, enum deadlock_ending ending)
{
	CLEANUP(stuck_threads__free) struct stuck_threads chain = { 0 };
	struct deadlocks *deadlocks = &analysis->report->deadlocks;
	size_t known = deadlocks->count;
	uint32_t first = live->tid;

	if (!wait->blocking.holder_tid || known >= MAX_ENDED_DEADLOCKS)
		return;
	add_thread(analysis, &chain, live, wait);
	while (!analysis->error && vector__last(&chain)->holder_tid != first) {
		live = state__thread(analysis->state, analysis->index,
				     vector__last(&chain)->holder_tid);
		if (!is_waiting(analysis, live) || chain.count == MAX_ENDED_RING)
			return;
		add_thread(analysis, &chain, live, &live->waits.current);
	}
	host_analysis__check(analysis, deadlocks__find(deadlocks, &chain));
	if (deadlocks->count > known)
		vector__last(deadlocks)->ending = ending;
}
