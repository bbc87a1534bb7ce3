#include "model/task_index.h"

#include "base/log.h"

static uint64_t key_of(enum task_lookup lookup, uint32_t id)
{
	return (uint64_t)id * TASK_LOOKUPS + lookup;
}

struct task_ids task_index__find(const struct task_index *index, enum task_lookup lookup,
				 uint32_t id)
{
	uint64_t packed = (uintptr_t)idmap__get(&index->ids, key_of(lookup, id));

	return (struct task_ids){ (uint32_t)(packed >> 32), (uint32_t)packed };
}

static int note(struct task_index *index, enum task_lookup lookup, uint32_t id,
		struct task_ids task)
{
	uintptr_t packed = (uint64_t)task.pid << 32 | task.tid;

	if (packed && idmap__put(&index->ids, key_of(lookup, id), (void *)packed))
		return log__out_of_memory();
	return 0;
}

int task_index__reserve(struct task_index *index, struct task_ids task)
{
	return note(index, BY_TAKEN_ID, task.tid, task);
}

int task_index__add(struct task_index *index, const struct event *event)
{
	const struct thread_info *info = event->thread;
	struct task_ids task = { info->pid, event->tid };
	int error = note(index, BY_TAKEN_ID, task.tid, task);

	if (!error)
		error = note(index, BY_TAKEN_ID, task.pid, task);
	if (error || !info->traced)
		return error;
	error = note(index, BY_TRACED_PID, task.pid, task);
	if (!error)
		error = note(index, BY_TRACED_TID, task.tid, task);
	if (!error && info->nested.count)
		error = note(index, BY_INNER_TID,
			     (uint32_t)info->nested.ids[info->nested.count - 1], task);
	return error;
}

void task_index__free(struct task_index *index)
{
	idmap__clear(&index->ids, NULL);
}
