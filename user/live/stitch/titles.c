#include "live/stitch/titles.h"

#include <string.h>

#include "base/log.h"
#include "live/stitch/emit.h"
#include "live/stitch/table.h"

static void plan(struct stitcher *stitcher, struct title_look look, uint64_t now)
{
	if (title_looks__plan(&stitcher->title_looks, look, now))
		stitcher->error = log__out_of_memory();
}

void titles__note_fork(struct stitcher *stitcher, struct process *process)
{
	process->may_set_title =
		stitcher->config.looks_for_titles && process->leader && !process->info.is_kernel;
	if (process->may_set_title)
		plan(stitcher,
		     (struct title_look){ .pid = process->pid,
					  .kernel_pid = process->leader->info.kernel_tid,
					  .start_ns = process->info.start_ns },
		     stitcher->record_ts);
}

/* If records were lost, an exec may have been among them. */
static bool is_worth_a_look(const struct process *process)
{
	return process && process->may_set_title && !process->command_is_stale;
}

/* A pool may have thousands of workers that only sleep, and so cannot have changed their titles. */
static bool has_slept_since(const struct process *process, uint64_t ts)
{
	const struct thread *only = process->threads;

	return only && !only->next && only->is_blocked && only->last_seen < ts;
}

bool titles__take_look(struct stitcher *stitcher, uint64_t ts, struct title_look *look)
{
	uint64_t now = trace_time(stitcher, ts);

	while (title_looks__take(&stitcher->title_looks, now, look)) {
		const struct process *process = idmap__get(&stitcher->processes, look->pid);
		struct title_look next = *look;

		if (!is_worth_a_look(process) || process->info.start_ns != look->start_ns)
			continue;
		next.round++;
		if (!has_slept_since(process, look->looked_ns))
			next.looked_ns = now;
		plan(stitcher, next, now);
		if (next.looked_ns != look->looked_ns)
			return true;
	}
	return false;
}

void titles__record(struct stitcher *stitcher, const struct record *record, size_t size)
{
	const struct thread *leader = idmap__get(&stitcher->threads, record->tid);
	struct process *process = leader ? leader->process : NULL;
	const struct command_line *old;
	struct command_line *titled;
	const char *exe;

	if (!is_worth_a_look(process) || leader != process->leader || !leader->info.traced)
		return;
	old = process->command;
	exe = old ? old->exe : NULL;
	titled = command_line__create(exe, exe ? strlen(exe) : 0, (const char *)(record + 1),
				      size - sizeof(*record));
	/* A title replaces the first word. The others may differ only in where they were cut. */
	if (!titled || !*titled->argv[0] || (old && strcmp(old->argv[0], titled->argv[0]) == 0)) {
		command_line__release(titled);
		return;
	}
	command_line__release(process->command);
	process->command = titled;
	table__announce_process(stitcher, process);
}
