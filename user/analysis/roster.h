/*
 * What each thread of a trace was last called. A table keeps a thread's entry instead of its name,
 * since the thread may yet be renamed, call exec or get a title. Entry 0 is no known thread.
 */
#pragma once

#include "analysis/labels.h"
#include "model/state.h"

struct thread_names {
	char name[THREAD_NAME_SIZE];
	struct label label;
};

/* It claims a slot of the state. NULL if out of memory. */
struct roster *roster__create(struct state *state);
void roster__destroy(struct roster *roster);

/* Each takes its kind of event once the state has, and prints any failure. */
int roster__process(struct roster *roster, const struct state *state, const struct event *event);
int roster__thread(struct roster *roster, const struct state *state, const struct event *event);

/* `thread` may be NULL. */
uint32_t roster__entry(const struct roster *roster, const struct live_thread *thread);

/* Both are empty for entry 0, and after a failure. */
struct thread_names roster__names(struct roster *roster, uint32_t entry);

/* The first failure of roster__names, which has been printed. */
int roster__error(const struct roster *roster);
