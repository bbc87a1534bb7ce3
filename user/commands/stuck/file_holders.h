/* The processes at a pipe's other end, or with a lock on a file. */
#pragma once

#include "commands/stuck/descriptors.h"
#include "commands/stuck/scene.h"

struct file_search {
	struct descriptors descriptors;
	uint64_t pipe_device;
	bool is_everywhere;
};

/* Appends their pids, and sets the thread's bond. Gives 0 or -ENOMEM. */
int file_holders__find(struct file_search *search, struct seen_thread *thread,
		       struct u32_vector *pids);
