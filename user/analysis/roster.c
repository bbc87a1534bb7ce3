#include "analysis/roster.h"

#include <string.h>

#include "analysis/programs.h"
#include "analysis/row_file.h"
#include "base/util.h"

struct listed_process {
	char program[THREAD_NAME_SIZE];
	struct label label;
};

struct listed_thread {
	uint32_t process; /* its entry, or 0 */
	char name[THREAD_NAME_SIZE];
};

/* A task's slot has its entry, which is one more than the index of its row. */
struct roster {
	struct state_slot slot;
	struct row_file processes, threads;
	int error;
};

struct roster *roster__create(struct state *state)
{
	struct slot_sizes sizes = { .process = sizeof(uint32_t), .thread = sizeof(uint32_t) };
	struct roster *roster = calloc(1, sizeof(*roster));

	if (!roster)
		return NULL;
	roster->slot = state__claim(state, sizes, SLICES_IGNORED);
	roster->processes = row_file__empty(sizeof(struct listed_process));
	roster->threads = row_file__empty(sizeof(struct listed_thread));
	return roster;
}

void roster__destroy(struct roster *roster)
{
	if (!roster)
		return;
	row_file__free(&roster->processes);
	row_file__free(&roster->threads);
	free(roster);
}

/* Past the last entry, tasks stay unknown. */
static int put(struct row_file *file, uint32_t *entry, const void *row)
{
	if (!*entry && file->count < UINT32_MAX)
		*entry = (uint32_t)row_file__reserve(file) + 1;
	return *entry ? row_file__put(file, *entry - 1, row) : 0;
}

int roster__process(struct roster *roster, const struct state *state, const struct event *event)
{
	const struct live_process *live = state__process(state, event->host, event->tid);
	struct listed_process row = { .label = label__of_process(event->process) };

	program__name(event->process, row.program);
	return put(&roster->processes, slot_of(live, roster->slot.process), &row);
}

int roster__thread(struct roster *roster, const struct state *state, const struct event *event)
{
	const struct live_thread *live = state__thread(state, event->host, event->tid);
	const uint32_t *process = slot_of(live->process, roster->slot.process);
	struct listed_thread row = { .process = process ? *process : 0 };

	memcpy(row.name, event->thread->name, sizeof(row.name));
	return put(&roster->threads, slot_of(live, roster->slot.thread), &row);
}

uint32_t roster__entry(const struct roster *roster, const struct live_thread *thread)
{
	return thread ? *(const uint32_t *)slot_of(thread, roster->slot.thread) : 0;
}

static bool get(struct roster *roster, const struct row_file *file, uint32_t entry, void *row)
{
	if (entry && !roster->error)
		roster->error = row_file__get(file, entry - 1, row);
	return entry && !roster->error;
}

struct thread_names roster__names(struct roster *roster, uint32_t entry)
{
	struct thread_names names = { 0 };
	struct listed_process process;
	struct listed_thread thread;
	bool has_process;

	if (!get(roster, &roster->threads, entry, &thread))
		return names;
	has_process = get(roster, &roster->processes, thread.process, &process);
	memcpy(names.name, thread.name, sizeof(names.name));
	names.label =
		label__of_thread(thread.name, has_process ? process.program : NULL, &process.label);
	return names;
}

int roster__error(const struct roster *roster)
{
	return roster->error;
}
