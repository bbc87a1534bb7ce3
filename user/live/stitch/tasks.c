#include "live/stitch/tasks.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/stitch/calls.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/spans.h"
#include "live/stitch/switches.h"
#include "live/stitch/table.h"
#include "live/stitch/titles.h"

#define KERNEL_TASK_DEAD 0x80

static void set_command(struct process *process, struct command_line *command)
{
	command_line__release(process->command);
	process->command = command;
	process->command_is_stale = false;
}

/* A process keeps its parent's rank if its own cannot be read. Returns whether it has one. */
static bool find_rank(struct stitcher *stitcher, struct process *process, bool has_own_environment)
{
	const struct process *parent = idmap__get(&stitcher->processes, process->info.ppid);
	/* A whole node has many processes that are no ranks, and whose environments stay unread. */
	bool may_read = !stitcher->config.whole_node || (parent && rank__is_launcher(parent->name));
	struct rank own = { 0 };

	if (has_own_environment && may_read && stitcher->config.read_rank)
		own = stitcher->config.read_rank(process->pid);
	if (own.is_known)
		process->info.rank = own;
	else if (parent && !process->info.rank.is_known)
		process->info.rank = parent->info.rank;
	return process->info.rank.is_known;
}

/* Ids are reused, so a different start time means that the id's last holder has ended unseen. */
static struct thread *same_thread(struct stitcher *stitcher, const struct record_task *record)
{
	struct process *process = idmap__get(&stitcher->processes, record->visible_pid);
	struct thread *thread;

	if (process && process->info.start_ns != trace_time(stitcher, record->process_start_ts))
		table__end_process(stitcher, process);
	thread = idmap__get(&stitcher->threads, record->head.tid);
	if (!thread || (thread->info.start_ns == trace_time(stitcher, record->start_ts) &&
			thread->info.pid == record->visible_pid))
		return thread;
	if (thread == thread->process->leader)
		table__end_process(stitcher, thread->process);
	else
		table__end_thread(stitcher, thread);
	return NULL;
}

static void announce_birth(struct stitcher *stitcher, uint32_t cpu, struct thread *thread,
			   const struct record_task *record)
{
	struct thread *creator = traced_thread(stitcher, record->creator_tid);
	struct process *process = thread->process;
	bool is_thread = thread != process->leader;
	uint32_t parent_pid = is_thread ? process->pid : process->info.ppid;
	struct event event = {
		.kind = EVENT_FORK,
		.cpu = (uint16_t)cpu,
		.tid = thread->tid,
		.fork = { parent_pid, is_thread },
	};

	thread->state_known = true;
	if (creator) {
		cpus__see_running(stitcher, cpu, creator);
		thread->prio = creator->prio;
		if (!is_thread) {
			set_command(process, command_line__share(creator->process->command));
			titles__note_fork(stitcher, process);
		}
		/* Perfetto takes the creator for the parent, which under CLONE_PARENT it is not. */
		if (creator->info.pid == parent_pid)
			event.fork.creator_tid = creator->tid;
	}
	if (stitcher->config.sched)
		emit(stitcher, &event);
}

/*
 * A thread that calls exec outlives the others and takes its leader's id. It is shown as ending,
 * and the leader as going on.
 */
static void take_over(struct stitcher *stitcher, struct thread *leader)
{
	uint32_t cpu = NO_CPU;
	struct thread *next;

	cpus__evict(stitcher, leader, STATE_DEAD);
	leader->exiting = leader->dead = leader->listed_dead = false;
	for (struct thread *thread = leader->process->threads; thread; thread = next) {
		next = thread->next;
		if (thread == leader)
			continue;
		if (!thread->exiting)
			cpu = thread->cpu;
		spans__abandon(stitcher, thread, UNFINISHED_EXEC);
		table__end_thread(stitcher, thread);
	}
	if (cpu != NO_CPU && stitcher->config.sched)
		cpus__place(stitcher, cpu, leader);
}

static void follow_address_space(struct stitcher *stitcher, const struct process *process,
				 const struct record_task *record)
{
	const struct thread *creator = idmap__get(&stitcher->threads, record->creator_tid);
	const struct nested_ids *nested = &process->info.nested;

	if (stitcher->config.stacks && !process->info.is_kernel)
		samples__add_process(
			stitcher,
			&(struct sampled_process){
				.pid = process->pid,
				.own_pid = nested->count ? (uint32_t)nested->ids[nested->count - 1]
							 : process->pid,
				.forked_from =
					creator && creator->info.traced ? creator->info.pid : 0,
				.start_ns = process->info.start_ns,
			},
			process->info.is_command);
}

/* Returns whether the process has changed. */
static bool update_process(struct stitcher *stitcher, struct thread *thread,
			   const struct record_task *record, size_t size)
{
	struct process *process = thread->process;
	size_t args_size = size - sizeof(*record) - record->path_size;
	bool changed = false;

	if (thread->info.traced && !process->traced) {
		process->traced = true;
		stitcher->totals.processes++;
		follow_address_space(stitcher, process, record);
		changed = find_rank(stitcher, process, record->head.small == TASK_LISTED);
	}
	if (thread != process->leader)
		return changed;
	if (strcmp(process->name, thread->info.name) != 0 || process->info.uid != record->uid) {
		memcpy(process->name, thread->info.name, sizeof(process->name));
		process->info.uid = record->uid;
		changed = true;
	}
	if (args_size && (!process->command || process->command_is_stale)) {
		set_command(process, command_line__create(NULL, 0, record->text + record->path_size,
							  args_size));
		changed = true;
	}
	return changed;
}

/* Returns whether the thread has changed. */
static bool update_thread(struct stitcher *stitcher, struct thread *thread,
			  const struct record_task *record)
{
	bool traced = record->head.flags & TASK_IS_TRACED;
	bool changed = traced != thread->info.traced;
	char name[THREAD_NAME_SIZE];

	if (changed && traced) {
		stitcher->totals.threads++;
		thread->call_may_be_unseen = record->head.small != TASK_BORN;
	} else if (changed) {
		spans__abandon(stitcher, thread, UNFINISHED_LEFT);
		cpus__evict(stitcher, thread, STATE_UNKNOWN);
		thread->state_known = false;
	}
	thread->info.traced = traced;
	if (record->head.flags & TASK_MISSED_RECORDS) {
		spans__abandon(stitcher, thread, UNFINISHED_LOST);
		/* A call whose entry is counted as lost must not also count as recorded. */
		thread->call_may_be_unseen = false;
		thread->entry_may_be_lost = true;
		thread->process->command_is_stale = true;
	}
	/* A census may have read the name before a rename that is already known here. */
	if (record->head.small == TASK_RELISTED)
		return changed;
	text__clean(name, record->comm, COMM_SIZE - 1);
	changed |= strcmp(name, thread->info.name) != 0;
	memcpy(thread->info.name, name, sizeof(name));
	return changed;
}

static void apply_census(struct stitcher *stitcher, struct thread *thread,
			 const struct record_task *record)
{
	thread->listed_dead =
		(record->state & KERNEL_TASK_DEAD) && !(record->head.flags & TASK_IS_ON_CPU);
	if (!thread->info.traced || thread->dead)
		return;
	switches__listed(stitcher, thread, record);
	calls__discover(stitcher, thread, record->head.flags, record->call.nr, &record->call,
			record->text, record->path_size);
}

void tasks__describe(struct stitcher *stitcher, uint32_t cpu, const struct record_task *record,
		     size_t size)
{
	enum task_origin origin = record->head.small;
	bool exiting = record->head.flags & TASK_IS_EXITING;
	bool is_new, process_changed, thread_changed;
	struct thread *thread;

	if (!record->visible_tid || !record->visible_pid)
		return;
	if (origin == TASK_RELISTED && !idmap__get(&stitcher->threads, record->head.tid))
		return;
	thread = same_thread(stitcher, record);
	is_new = !thread;
	process_changed = !idmap__get(&stitcher->processes, record->visible_pid);
	if (is_new)
		thread = table__add_thread(stitcher, record);
	if (!thread)
		return;
	if (is_new && origin == TASK_BORN)
		announce_birth(stitcher, cpu, thread, record);
	if (thread->exiting && !exiting && thread == thread->process->leader)
		take_over(stitcher, thread);
	thread->exiting |= exiting;
	thread->census = stitcher->census;
	thread_changed = update_thread(stitcher, thread, record);
	thread->last_seen = stitcher->record_ts;
	process_changed |= update_process(stitcher, thread, record, size);
	if (process_changed)
		table__announce_process(stitcher, thread->process);
	if (is_new || thread_changed)
		table__announce_thread(stitcher, thread);
	if (is_new)
		thread->announced_ts = thread->slice_floor = thread->span_floor = stitcher->now;
	if (origin == TASK_LISTED || origin == TASK_RELISTED)
		apply_census(stitcher, thread, record);
}

void tasks__exec(struct stitcher *stitcher, uint32_t cpu, const struct record_exec *record,
		 size_t size)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);
	size_t exe_size = record->head.small;

	if (!thread)
		return;
	cpus__see_running(stitcher, cpu, thread);
	thread->exec_ends_spans = true;
	thread->call_may_be_unseen = false;
	if (!thread->in_call)
		spans__after_call(stitcher, thread);
	thread->process->info.uid = record->uid;
	thread->process->may_set_title = false;
	find_rank(stitcher, thread->process, true);
	set_command(thread->process,
		    command_line__create(record->text, exe_size, record->text + exe_size,
					 size - sizeof(*record) - exe_size));
	table__announce_process(stitcher, thread->process);
}

void tasks__rename(struct stitcher *stitcher, const struct record_rename *record)
{
	struct thread *thread = idmap__get(&stitcher->threads, record->head.tid);
	char name[THREAD_NAME_SIZE] = "";

	text__clean(name, record->comm, COMM_SIZE - 1);
	if (!thread || strcmp(name, thread->info.name) == 0)
		return;
	memcpy(thread->info.name, name, sizeof(name));
	table__announce_thread(stitcher, thread);
	if (thread != thread->process->leader)
		return;
	memcpy(thread->process->name, name, sizeof(name));
	if (!thread->process->command)
		table__announce_process(stitcher, thread->process);
}

void tasks__exit(struct stitcher *stitcher, uint32_t cpu, const struct record_exit *record)
{
	struct thread *thread = find_thread(stitcher, record->head.tid);

	if (!thread)
		return;
	if (thread->info.traced)
		cpus__see_running(stitcher, cpu, thread);
	spans__abandon(stitcher, thread, UNFINISHED_EXIT);
	thread->exiting = true;
	thread->call_may_be_unseen = false;
	if (thread == thread->process->leader && thread->process->info.uid != record->uid) {
		thread->process->info.uid = record->uid;
		table__announce_process(stitcher, thread->process);
	}
	/* With scheduling on, it ends at its last switch. */
	if (!stitcher->config.sched)
		table__end_thread(stitcher, thread);
}

static bool is_gone(const struct stitcher *stitcher, const struct thread *thread)
{
	if (thread->dead || thread->cpu != NO_CPU)
		return false;
	if (thread->census == stitcher->census)
		return thread->listed_dead;
	return thread->last_seen < stitcher->census_ts;
}

/* Ends the threads whose exits were lost. */
void tasks__end_census(struct stitcher *stitcher)
{
	AUTO_VECTOR struct u32_vector gone = { 0 };
	struct thread *thread;

	idmap__for_each (&stitcher->threads, thread)
		if (is_gone(stitcher, thread) && vector__append(&gone, thread->info.kernel_tid))
			stitcher->error = log__out_of_memory();
	vector__for_each (&gone, kernel_tid)
		table__end_thread(stitcher, idmap__get(&stitcher->threads, *kernel_tid));
}
