/* Finds the recorded tasks that an app trace's processes and threads are. */
#include <errno.h>

#include "base/log.h"
#include "timeline/plan.h"

enum lookup {
	TAKEN, /* by any task at all */
	TRACED_PROCESS,
	TRACED_THREAD,
	/* A program in a container knows itself by its innermost ids. */
	INNER_THREAD,
	LOOKUPS,
};

struct task {
	uint32_t pid, tid;
};

static struct task find(const struct host *host, enum lookup lookup, uint32_t id)
{
	uint64_t packed = (uintptr_t)idmap__get(&host->tasks, (uint64_t)id * LOOKUPS + lookup);

	return (struct task){ (uint32_t)(packed >> 32), (uint32_t)packed };
}

static int note(struct host *host, enum lookup lookup, uint32_t id, struct task task)
{
	uintptr_t packed = (uint64_t)task.pid << 32 | task.tid;

	if (packed && idmap__put(&host->tasks, (uint64_t)id * LOOKUPS + lookup, (void *)packed))
		return log__out_of_memory();
	return 0;
}

int binding__note_thread(struct host *host, const struct event *event)
{
	const struct thread_info *info = event->thread;
	struct task task = { info->pid, event->tid };
	int error = note(host, TAKEN, task.tid, task);

	if (!error)
		error = note(host, TAKEN, task.pid, task);
	if (error || !info->traced)
		return error;
	error = note(host, TRACED_PROCESS, task.pid, task);
	if (!error)
		error = note(host, TRACED_THREAD, task.tid, task);
	if (!error && info->nested.count)
		error = note(host, INNER_THREAD, (uint32_t)info->nested.ids[info->nested.count - 1],
			     task);
	return error;
}

static uint32_t match_process(const struct host *host, uint32_t pid)
{
	struct task inner = find(host, INNER_THREAD, pid);

	return inner.pid == inner.tid && inner.pid ? inner.pid
						   : find(host, TRACED_PROCESS, pid).pid;
}

/* The recorded id of a process's or thread's node, or 0. */
static uint32_t match(const struct host *host, const struct app_trace *trace,
		      const struct app_node *node)
{
	const struct app_node *process =
		node->kind == NODE_THREAD ? app_trace__at(trace, node->parent) : node;
	uint32_t pid = node->claimed_id && process->claimed_id
			       ? match_process(host, process->claimed_id)
			       : 0;
	struct task task;

	if (!pid || node == process)
		return pid;
	task = find(host, pid == process->claimed_id ? TRACED_THREAD : INNER_THREAD,
		    node->claimed_id);
	return task.pid == pid ? task.tid : 0;
}

uint32_t binding__count_matches(const struct host *host, const struct app_trace *trace)
{
	uint32_t count = 0;

	for (uint32_t number = 1; number <= app_trace__node_count(trace); number++)
		count += match(host, trace, app_trace__at(trace, number)) != 0;
	return count;
}

/*
 * A task that was not recorded keeps its id if nothing else has it. Otherwise it is only a track.
 */
int binding__bind(struct host *host, struct app_trace *trace)
{
	int error = 0;

	for (uint32_t number = 1; number <= app_trace__node_count(trace) && !error; number++) {
		struct app_node *node = app_trace__at(trace, number);
		uint32_t id = node->claimed_id;
		uint32_t pid = node->kind == NODE_THREAD
				       ? app_trace__at(trace, node->parent)->bound_id
				       : id;

		node->bound_id = match(host, trace, node);
		if (node->bound_id || !id || !pid ||
		    (find(host, TAKEN, id).pid && !(node->kind == NODE_THREAD && id == pid)))
			continue;
		node->bound_id = id;
		error = note(host, TAKEN, id, (struct task){ pid, id });
	}
	return error;
}
