/* Finds the recorded tasks that an app trace's processes and threads are. */
#include "timeline/plan.h"

static uint32_t match_process(const struct host *host, uint32_t pid)
{
	struct task_ids inner = task_index__find(&host->tasks, BY_INNER_TID, pid);

	return inner.pid == inner.tid && inner.pid
		       ? inner.pid
		       : task_index__find(&host->tasks, BY_TRACED_PID, pid).pid;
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
	struct task_ids task;

	if (!pid || node == process)
		return pid;
	task = task_index__find(&host->tasks,
				pid == process->claimed_id ? BY_TRACED_TID : BY_INNER_TID,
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
		    (task_index__find(&host->tasks, BY_TAKEN_ID, id).pid &&
		     !(node->kind == NODE_THREAD && id == pid)))
			continue;
		node->bound_id = id;
		error = task_index__reserve(&host->tasks, (struct task_ids){ pid, id });
	}
	return error;
}
