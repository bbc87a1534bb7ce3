#include "live/stitch/table.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/samples.h"
#include "live/stitch/sources.h"
#include "live/stitch/spans.h"

static struct nested_ids nested_ids_of(const __u32 *ids)
{
	struct nested_ids nested = { 0 };

	for (; nested.count < MAX_NESTED_IDS && ids[nested.count]; nested.count++)
		nested.ids[nested.count] = (int32_t)ids[nested.count];
	return nested;
}

static struct process *add_process(struct stitcher *stitcher, const struct record_task *record)
{
	struct process *process =
		idmap__put_new(&stitcher->processes, record->visible_pid, sizeof(*process));

	if (!process)
		return NULL;
	process->pid = record->visible_pid;
	process->info = (struct process_info){
		.ppid = record->visible_ppid,
		.uid = record->uid,
		.start_ns = trace_time(stitcher, record->process_start_ts),
		.nested = nested_ids_of(record->nested_pids),
		.is_kernel = record->head.flags & TASK_IS_KERNEL,
	};
	if (process->pid == stitcher->config.command_pid) {
		stitcher->config.command_pid = 0;
		process->info.is_command = true;
		process->info.rank = rank__own();
	}
	text__clean(process->name, record->process_comm, COMM_SIZE - 1);
	return process;
}

struct thread *table__add_thread(struct stitcher *stitcher, const struct record_task *record)
{
	struct process *process = idmap__get(&stitcher->processes, record->visible_pid);
	struct thread *thread = NULL;

	if (!process)
		process = add_process(stitcher, record);
	if (process)
		thread = idmap__put_new(&stitcher->threads, record->head.tid, sizeof(*thread));
	if (!thread) {
		stitcher->error = log__out_of_memory();
		return NULL;
	}
	*thread = (struct thread){
		.tid = record->visible_tid,
		.cpu = NO_CPU,
		.prio = DEFAULT_PRIO,
		.exit_word = record->exit_word,
		.process = process,
		.next = process->threads,
		.info = {
			.pid = process->pid,
			.kernel_tid = record->head.tid,
			.start_ns = trace_time(stitcher, record->start_ts),
			.nested = nested_ids_of(record->nested_tids),
		},
	};
	text__clean(thread->info.name, record->comm, COMM_SIZE - 1);
	if (thread->next)
		thread->next->previous = thread;
	process->threads = thread;
	if (thread->tid == process->pid)
		process->leader = thread;
	return thread;
}

void table__announce_process(struct stitcher *stitcher, struct process *process)
{
	const struct command_line *command = process->command;
	const char *name = process->name;
	struct process_info info = process->info;
	struct event event = { .kind = EVENT_PROCESS, .tid = process->pid, .process = &info };

	info.argv_is_name = !command;
	info.exe = command ? command->exe : NULL;
	info.argc = command ? command->argc : 1;
	info.argv = command ? command->argv : &name;
	emit(stitcher, &event);
}

void table__announce_thread(struct stitcher *stitcher, struct thread *thread)
{
	struct event event = { .kind = EVENT_THREAD, .tid = thread->tid, .thread = &thread->info };

	emit(stitcher, &event);
}

static void free_process(void *pointer)
{
	struct process *process = pointer;

	command_line__release(process->command);
	idmap__clear(&process->goroutines, spans__free_goroutine);
	vector__free(&process->goroutine_lanes);
	free(process);
}

static void free_thread(void *pointer)
{
	struct thread *thread = pointer;

	vector__free(&thread->spans.frames);
	vector__free(&thread->spans.nests);
	buffer__free(&thread->blocked_stack);
	free(thread);
}

static void remove_thread(struct stitcher *stitcher, struct thread *thread)
{
	samples__stop_waiting(stitcher, thread);
	struct event event = { .kind = EVENT_THREAD_END, .tid = thread->tid };
	struct process *process = thread->process;

	if (!thread->next && !thread->previous)
		spans__abandon_goroutines(stitcher, thread, UNFINISHED_EXIT);
	sources__end_thread(stitcher, thread);
	emit(stitcher, &event);
	if (thread->next)
		thread->next->previous = thread->previous;
	if (thread->previous)
		thread->previous->next = thread->next;
	else
		process->threads = thread->next;
	idmap__remove(&stitcher->threads, thread->info.kernel_tid);
	free_thread(thread);
}

void table__end_thread(struct stitcher *stitcher, struct thread *thread)
{
	struct process *process = thread->process;
	struct thread *leader = process->leader;

	spans__abandon(stitcher, thread, UNFINISHED_LOST);
	cpus__evict(stitcher, thread, STATE_DEAD);
	thread->exiting = thread->dead = true;
	if (thread != leader)
		remove_thread(stitcher, thread);
	/* Perfetto ends a process with its leader, so the leader goes last. */
	if (leader && leader->dead && !leader->next && !leader->previous)
		remove_thread(stitcher, leader);
	if (process->threads)
		return;
	if (stitcher->config.stacks && process->traced)
		stitcher->config.stacks->remove_process(stitcher->config.stacks, process->pid);
	free_process(idmap__remove(&stitcher->processes, process->pid));
}

void table__end_process(struct stitcher *stitcher, struct process *process)
{
	uint32_t pid = process->pid;

	while ((process = idmap__get(&stitcher->processes, pid)) && process->threads) {
		struct thread *thread = process->threads;

		table__end_thread(stitcher, thread->dead ? thread->next : thread);
	}
}

void table__clear(struct stitcher *stitcher)
{
	idmap__clear(&stitcher->threads, free_thread);
	idmap__clear(&stitcher->processes, free_process);
}
