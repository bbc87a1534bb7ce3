/*
 * What each thread was called at an earlier time, for its stacks, which come late and maybe after
 * its end. A zeroed struct is empty.
 */
#pragma once

#include "base/idmap.h"
#include "model/event.h"

struct name_history {
	struct idmap threads;
};

/* Takes an EVENT_THREAD. Prints any failure. */
int name_history__add(struct name_history *history, const struct event *event);

/* NULL for a thread that was never described. */
const char *name_history__at(const struct name_history *history, uint16_t host, uint32_t tid,
			     uint64_t ts);

void name_history__free(struct name_history *history);
