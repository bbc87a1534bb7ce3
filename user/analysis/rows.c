#include "analysis/rows.h"

#include <errno.h>
#include <string.h>

#include "analysis/durations.h"
#include "analysis/holders.h"
#include "analysis/programs.h"
#include "analysis/tallies.h"
#include "analysis/thread_time.h"
#include "analysis/waits.h"
#include "base/util.h"

static struct timed_process *find_process(const struct host_analysis *analysis, uint32_t pid)
{
	return slot_of(state__process(analysis->state, analysis->index, pid),
		       analysis->slot.process);
}

void rows__process(struct host_analysis *analysis, const struct event *event)
{
	struct timed_process *process = find_process(analysis, event->tid);
	const struct process_info *info = event->process;

	process->is_kernel = info->is_kernel;
	process->row.host = analysis->index;
	process->row.pid = event->tid;
	process->row.ppid = info->ppid;
	program__name(info, process->row.name);
	program__command_line(info, process->row.cmdline);
	process->row.label = label__of_process(info);
	host_analysis__check(analysis,
			     roster__process(analysis->report->roster, analysis->state, event));
}

/* Rows are numbered as their tasks are first traced, which is the order that they are listed in. */
static void begin_tracing(struct host_analysis *analysis, struct timed_thread *thread)
{
	struct timed_process *process = thread->process;

	if (!process->has_row) {
		process->has_row = true;
		process->index = row_file__reserve(&analysis->report->processes);
		process->row.start_ns = analysis->now;
		process->counted_at_start = analysis->clocks.counted;
	}
	if (!thread->has_row) {
		thread->has_row = true;
		thread->index = row_file__reserve(&analysis->report->threads);
		thread->row.start_ns = analysis->now;
	}
}

void rows__thread(struct host_analysis *analysis, const struct event *event)
{
	const struct live_thread *live =
		state__thread(analysis->state, analysis->index, event->tid);
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);
	bool traced;

	host_analysis__check(analysis,
			     roster__thread(analysis->report->roster, analysis->state, event));
	if (!live->process)
		return;
	if (!thread->process) {
		*thread = (struct timed_thread){
			.row = { .host = analysis->index,
				 .pid = live->process->pid,
				 .tid = live->tid,
				 .entry = roster__entry(analysis->report->roster, live) },
			.part = PART_NONE,
			.share = SHARE_NONE,
		};
		thread->process = slot_of(live->process, analysis->slot.process);
	}
	memcpy(thread->row.name, event->thread->name, sizeof(thread->row.name));
	traced = event->thread->traced && !thread->process->is_kernel;
	if (traced == thread->traced)
		return;
	if (thread->is_waiting)
		holders__note_leaving(analysis, live, &live->waits.current, DEADLOCK_OUT_OF_SIGHT);
	waits__abandon(analysis, live);
	thread->traced = traced;
	if (traced)
		begin_tracing(analysis, thread);
	thread_time__enter(analysis, thread,
			   event->tid == analysis->newborn_tid ? PART_RUNNABLE : PART_OTHER);
	analysis->newborn_tid = 0;
}

static void end_process(struct host_analysis *analysis, struct timed_process *process)
{
	struct report *report = analysis->report;
	struct ended_process *ended = &analysis->ended[process->row.pid % REMEMBERED_PROCESSES];
	struct tally *command;

	ended->pid = process->row.pid;
	memcpy(ended->name, process->row.name, sizeof(ended->name));
	if (split__total(&process->row.time)) {
		process->row.wall_ns = analysis->clocks.counted - process->counted_at_start;
		host_analysis__check(
			analysis, row_file__put(&report->processes, process->index, &process->row));
		report->process_count++;
		command = tallies__need(analysis, TALLY_COMMANDS,
					names__intern(report->names, process->row.name));
		if (command) {
			command->count++;
			split__add(&command->time, &process->row.time);
		}
	}
}

const char *rows__program_of(const struct host_analysis *analysis, uint32_t pid)
{
	const struct timed_process *process = find_process(analysis, pid);
	const struct ended_process *ended = &analysis->ended[pid % REMEMBERED_PROCESSES];

	if (process)
		return process->row.name;
	return ended->pid == pid ? ended->name : "(ended)";
}

static void end_thread(struct host_analysis *analysis, const struct live_thread *live)
{
	struct timed_thread *thread = host_analysis__timed(analysis, live);

	if (!thread)
		return;
	waits__abandon(analysis, live);
	durations__end_open(analysis, thread, &live->stack);
	thread_time__enter(analysis, thread, PART_NONE);
	if (split__total(&thread->row.time)) {
		host_analysis__check(analysis, row_file__put(&analysis->report->threads,
							     thread->index, &thread->row));
		analysis->report->thread_count++;
		analysis->host->thread_count++;
		split__add(&thread->process->row.time, &thread->row.time);
	}
}

void rows__end_thread(struct host_analysis *analysis)
{
	const struct state *state = analysis->state;

	end_thread(analysis, state->ended_thread);
	if (state->ended_process)
		end_process(analysis, slot_of(state->ended_process, analysis->slot.process));
}

void rows__end_all(struct host_analysis *analysis)
{
	const struct host_state *host = &analysis->state->hosts[analysis->index];
	const struct live_process *process;
	const struct live_thread *thread;

	TAILQ_FOREACH (thread, &host->threads, link)
		end_thread(analysis, thread);
	TAILQ_FOREACH (process, &host->processes, link)
		end_process(analysis, slot_of(process, analysis->slot.process));
}
