/* The rows of processes and threads, which leave memory when their tasks end. */
#include <errno.h>
#include <string.h>

#include "analysis/state.h"
#include "base/text.h"
#include "base/util.h"

/* A program that sets its own title, as in "postgres: writer", is named by the first word. */
static void name_program(const struct process_info *info, char name[THREAD_NAME_SIZE])
{
	bool has_exe = info->exe && *info->exe && strncmp(info->exe, "/proc/", 6) != 0 &&
		       strncmp(info->exe, "/dev/fd/", 8) != 0;
	const char *path = has_exe ? info->exe : info->argv[0];
	AUTO_FREE char *word = strndup(path, !has_exe && !info->argv_is_name && info->argc == 1
						     ? strcspn(path, ": ")
						     : strlen(path));

	text__clean_into(name, THREAD_NAME_SIZE,
			 !word		      ? ""
			 : info->argv_is_name ? word
					      : basename(word));
}

void rows__process(struct analysis *analysis, const struct event *event)
{
	struct live_process *process = idmap__get(&analysis->processes, event->tid);
	const struct process_info *info = event->process;
	size_t length = 0;

	if (!process)
		process = idmap__put_new(&analysis->processes, event->tid, sizeof(*process));
	if (!process) {
		analysis__check(analysis, -ENOMEM);
		return;
	}
	process->is_kernel = info->is_kernel;
	process->row.host = analysis->index;
	process->row.pid = event->tid;
	process->row.ppid = info->ppid;
	name_program(info, process->row.name);
	for (uint32_t i = 0; i < info->argc && length + 2 < CMDLINE_SIZE; i++) {
		if (i)
			process->row.cmdline[length++] = ' ';
		length += text__clean_into(process->row.cmdline + length, CMDLINE_SIZE - length,
					   info->argv[i]);
	}
}

/* Rows are numbered as their tasks are first traced, which is the order that they are listed in. */
static void begin_tracing(struct analysis *analysis, struct live_thread *thread)
{
	struct live_process *process = thread->process;

	if (!process->has_row) {
		process->has_row = true;
		process->index = analysis->report->processes.count++;
		process->row.start_ns = analysis->now;
		process->counted_at_start = analysis->clocks.counted;
	}
	if (!thread->has_row) {
		thread->has_row = true;
		thread->index = analysis->report->threads.count++;
		thread->row.start_ns = analysis->now;
	}
}

void rows__thread(struct analysis *analysis, const struct event *event)
{
	struct live_thread *thread = idmap__get(&analysis->threads, event->tid);
	struct live_process *process = idmap__get(&analysis->processes, event->thread->pid);
	bool traced;

	if (!thread && process) {
		thread = idmap__put_new(&analysis->threads, event->tid, sizeof(*thread));
		analysis__check(analysis, thread ? 0 : -ENOMEM);
		if (thread) {
			*thread = (struct live_thread){ .row = { .host = analysis->index,
								 .pid = process->row.pid,
								 .tid = event->tid },
							.part = PART_NONE,
							.process = process };
			process->threads++;
		}
	}
	if (!thread)
		return;
	memcpy(thread->row.name, event->thread->name, sizeof(thread->row.name));
	traced = event->thread->traced && !thread->process->is_kernel;
	if (traced == thread->traced)
		return;
	thread->traced = traced;
	if (traced)
		begin_tracing(analysis, thread);
	split__enter(analysis, thread,
		     event->tid == analysis->newborn_tid ? PART_RUNNABLE : PART_OTHER);
	analysis->newborn_tid = 0;
}

static void end_process(struct analysis *analysis, struct live_process *process)
{
	struct report *report = analysis->report;
	struct ended_process *ended = &analysis->ended[process->row.pid % REMEMBERED_PROCESSES];
	struct tally *command;

	ended->pid = process->row.pid;
	memcpy(ended->name, process->row.name, sizeof(ended->name));
	if (split__total(&process->row.time)) {
		process->row.wall_ns = analysis->clocks.counted - process->counted_at_start;
		analysis__check(analysis,
				spool__put(&report->processes, process->index, &process->row));
		report->process_count++;
		command = analysis__tally(analysis, TALLY_COMMANDS,
					  names__intern(report->names, process->row.name));
		if (command) {
			command->count++;
			split__add(&command->time, &process->row.time);
		}
	}
	free(idmap__remove(&analysis->processes, process->row.pid));
}

const char *rows__program_of(const struct analysis *analysis, uint32_t pid)
{
	const struct live_process *process = idmap__get(&analysis->processes, pid);
	const struct ended_process *ended = &analysis->ended[pid % REMEMBERED_PROCESSES];

	return process ? process->row.name : ended->pid == pid ? ended->name : "(ended)";
}

void rows__end_thread(struct analysis *analysis, uint32_t tid)
{
	struct live_thread *thread = idmap__get(&analysis->threads, tid);

	if (!thread)
		return;
	durations__end_open(analysis, thread, &thread->slices);
	split__enter(analysis, thread, PART_NONE);
	if (split__total(&thread->row.time)) {
		analysis__check(analysis, spool__put(&analysis->report->threads, thread->index,
						     &thread->row));
		analysis->report->thread_count++;
		analysis->host->thread_count++;
		split__add(&thread->process->row.time, &thread->row.time);
	}
	if (!--thread->process->threads)
		end_process(analysis, thread->process);
	free(idmap__remove(&analysis->threads, tid));
}

void rows__end_all(struct analysis *analysis)
{
	/* A removal may move a later entry into the slot, so the slot is looked at again. */
	while (analysis->threads.count)
		for (size_t i = 0; i < analysis->threads.capacity; i++)
			while (analysis->threads.slots[i].value)
				rows__end_thread(analysis,
						 (uint32_t)analysis->threads.slots[i].key);
	idmap__clear(&analysis->threads, NULL);
	idmap__clear(&analysis->processes, free);
}
