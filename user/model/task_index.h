/*
 * Every task that a host has had, alive or not, by the ids under which another program may know it.
 * A zeroed struct is empty.
 */
#pragma once

#include "base/idmap.h"
#include "model/event.h"

enum task_lookup {
	BY_TAKEN_ID, /* the pid or tid of any task at all */
	BY_TRACED_PID,
	BY_TRACED_TID,
	BY_INNER_TID, /* a program in a container knows itself by its innermost ids */
	TASK_LOOKUPS,
};

struct task_ids {
	uint32_t pid, tid;
};

struct task_index {
	struct idmap ids;
};

/* Takes an EVENT_THREAD. These two print any failure. */
int task_index__add(struct task_index *index, const struct event *event);

/* Marks the tid as taken, by a task that was not recorded. */
int task_index__reserve(struct task_index *index, struct task_ids task);

/* Zeroes if there is none. */
struct task_ids task_index__find(const struct task_index *index, enum task_lookup lookup,
				 uint32_t id);

void task_index__free(struct task_index *index);
