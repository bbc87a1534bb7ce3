#include "timeline/binding.h"

static uint32_t match_process(const struct host *host, uint32_t pid)
{
	struct task_ids inner = task_index__find(&host->tasks, BY_INNER_TID, pid);

	if (inner.pid && inner.pid == inner.tid)
		return inner.pid;
	return task_index__find(&host->tasks, BY_TRACED_PID, pid).pid;
}

/* The recorded id of a process's or thread's node, or 0. */
static uint32_t match(const struct host *host, const struct app_trace *trace,
		      const struct app_node *node)
{
	const struct app_node *process =
		node->kind == NODE_THREAD ? app_trace__at(trace, node->parent) : node;
	enum task_lookup lookup;
	struct task_ids task;
	uint32_t pid;

	if (!node->claimed_id || !process->claimed_id)
		return 0;
	pid = match_process(host, process->claimed_id);
	if (!pid || node == process)
		return pid;
	lookup = pid == process->claimed_id ? BY_TRACED_TID : BY_INNER_TID;
	task = task_index__find(&host->tasks, lookup, node->claimed_id);
	return task.pid == pid ? task.tid : 0;
}

uint32_t binding__count_matches(const struct host *host, const struct app_trace *trace)
{
	uint32_t count = 0;

	for (uint32_t number = 1; number <= app_trace__node_count(trace); number++)
		if (match(host, trace, app_trace__at(trace, number)))
			count++;
	return count;
}

static bool can_keep_id(const struct host *host, const struct app_node *node, uint32_t pid)
{
	if (!node->claimed_id || !pid)
		return false;
	/* A leader's id is taken by its own process. */
	if (node->kind == NODE_THREAD && node->claimed_id == pid)
		return true;
	return !task_index__find(&host->tasks, BY_TAKEN_ID, node->claimed_id).pid;
}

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
		if (node->bound_id || !can_keep_id(host, node, pid))
			continue;
		node->bound_id = id;
		error = task_index__reserve(&host->tasks, (struct task_ids){ pid, id });
	}
	return error;
}
