/* The rows of threads and processes: their names, and their states, long waits and lifetimes. */
#pragma once

#include "formats/chrome/write/rows.h"

struct task_rows {
	struct chrome_rows *rows;
	const struct state *state;
	struct state_slot slot, lifetime_slot;
};

struct task_rows task_rows__init(struct chrome_rows *rows, struct state *state);

/* NULL unless the thread has been described. */
const struct live_thread *task_rows__thread(const struct task_rows *tasks, uint16_t host,
					    uint32_t tid);

/* The row for a thread's own slices, or NULL for no thread. */
struct row *task_rows__slices(const struct task_rows *tasks, const struct live_thread *thread);

void task_rows__on_switch(struct task_rows *tasks, const struct event *event);
void task_rows__on_waking(struct task_rows *tasks, const struct event *event);
void task_rows__on_fork(struct task_rows *tasks, const struct event *event);
void task_rows__on_found_state(struct task_rows *tasks, const struct event *event);
void task_rows__on_thread(struct task_rows *tasks, const struct event *event);
void task_rows__on_thread_end(struct task_rows *tasks, const struct event *event);

/* For a trace that ends in good order. */
void task_rows__put_open_waits(struct task_rows *tasks, uint64_t end_ns);

/* Writes the states and the lifetimes that have not ended. */
void task_rows__finish(struct task_rows *tasks);
