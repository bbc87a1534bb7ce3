/*
 * A note on each thread that has stacks, which outlasts the thread since its stacks may come after
 * its end. One that has not been asked for in a long time is forgotten. A zeroed struct is empty.
 */
#pragma once

#include "base/idmap.h"

struct late_notes {
	struct idmap recent, older;
	uint64_t generation_ts;
};

/* A new note is `size` zeroes. NULL if out of memory. */
void *late_notes__need(struct late_notes *notes, uint32_t tid, size_t size, uint64_t now);

void late_notes__forget(struct late_notes *notes, uint32_t tid);
void late_notes__visit(struct late_notes *notes, void (*visit)(void *note, void *context),
		       void *context);
void late_notes__free(struct late_notes *notes);
