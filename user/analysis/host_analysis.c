#include "analysis/host_analysis.h"

#include <errno.h>

#include "base/log.h"

void host_analysis__check(struct host_analysis *analysis, int error)
{
	if (error && !analysis->error)
		analysis->error = error == -ENOMEM ? log__out_of_memory() : error;
}

struct wait_row *host_analysis__count_wait(struct host_analysis *analysis,
					   const struct live_thread *live,
					   const struct resource *resource, uint64_t wait_ns)
{
	const struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	struct report *report = analysis->report;
	struct wait_row *row;

	if (!wait_ns)
		return NULL;
	row = wait_table__need(&report->waits, analysis->index,
			       resource ? resource : report->unrecorded,
			       thread->share == SHARE_IDLE);
	host_analysis__check(analysis, row ? histogram__add(&row->durations, wait_ns) : -ENOMEM);
	if (row)
		credits__add(&row->threads, (struct waker){ .tid = live->tid }, thread->row.entry,
			     wait_ns);
	return row;
}
