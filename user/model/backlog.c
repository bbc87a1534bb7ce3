#include "model/backlog.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"

/* Once spilled, it has one run and no content, and holds one page or none. */
struct held_batch {
	struct event_batch content;
	struct buffer page;
	VECTOR(struct run) runs;
	size_t runs_left, charged_bytes;
	struct spilled_run spilled;
};

/* Neighbouring events that are in time order, such as a chunk's slices or one CPU's switches. */
struct run {
	const struct event *next, *end;
	struct held_batch *batch;
};

void event_batch__free(struct event_batch *batch)
{
	vector__free(&batch->events);
	arena__free(&batch->storage);
}

static void free_batch(struct backlog *backlog, struct held_batch *batch)
{
	if (batch->spilled.size)
		spill__drop(backlog->spill, &batch->spilled);
	backlog->held_bytes -= batch->charged_bytes;
	event_batch__free(&batch->content);
	buffer__free(&batch->page);
	vector__free(&batch->runs);
	free(batch);
}

static void release_spent(struct backlog *backlog)
{
	struct held_batch *batch = backlog->spent;

	backlog->spent = NULL;
	if (batch && batch->runs_left)
		buffer__free(&batch->page);
	else if (batch)
		free_batch(backlog, batch);
}

static int find_runs(struct held_batch *batch)
{
	const struct event *events = batch->content.events.items;
	size_t count = batch->content.events.count, start = 0;

	for (size_t i = 1; i <= count; i++) {
		struct run run = { events + start, events + i, batch };

		if (i < count && events[i].ts >= events[i - 1].ts)
			continue;
		if (vector__append(&batch->runs, run))
			return log__out_of_memory();
		start = i;
	}
	batch->runs_left = batch->runs.count;
	return 0;
}

static int queue_runs(struct heap *heap, const struct held_batch *batch)
{
	struct run *runs = batch->runs.items;

	if (heap__reserve(heap, batch->runs_left))
		return log__out_of_memory();
	for (size_t i = 0; i < batch->runs_left; i++)
		heap__push(heap, runs[i].next ? runs[i].next->ts : batch->spilled.next.first_ts,
			   &runs[i]);
	return 0;
}

static int spill_batch(struct spill *spill, struct held_batch *batch)
{
	CLEANUP(heap__free) struct heap runs = { 0 };
	struct run unread = { .batch = batch };
	int error = queue_runs(&runs, batch);

	while (runs.count && !error) {
		struct run *run = heap__top(&runs)->item;

		error = spill__add(spill, run->next++);
		if (run->next == run->end)
			heap__pop(&runs);
		else
			heap__raise_top(&runs, run->next->ts);
	}
	if (!error)
		error = spill__end_run(spill, &batch->spilled);
	event_batch__free(&batch->content);
	vector__free(&batch->runs);
	batch->runs_left = 1;
	if (!error && vector__append(&batch->runs, unread))
		return log__out_of_memory();
	return error;
}

int backlog__add(struct backlog *backlog, struct event_batch *added)
{
	size_t bytes = added->events.capacity * sizeof(struct event) + arena__size(&added->storage);
	struct held_batch *batch = added->events.count ? calloc(1, sizeof(*batch)) : NULL;
	int error;

	release_spent(backlog);
	if (!batch) {
		error = added->events.count ? log__out_of_memory() : 0;
		event_batch__free(added);
		return error;
	}
	batch->content = *added;
	*added = (struct event_batch){ 0 };
	error = find_runs(batch);
	if (backlog->held_bytes + bytes <= backlog->budget_bytes) {
		batch->charged_bytes = bytes;
		backlog->held_bytes += bytes;
	} else if (!error) {
		error = spill_batch(backlog->spill, batch);
	}
	if (!error)
		error = queue_runs(&backlog->runs, batch);
	if (error)
		free_batch(backlog, batch);
	return error;
}

static int read_page(struct backlog *backlog, struct run *run)
{
	struct buffer *page = &run->batch->page;
	int count = spill__read_page(backlog->spill, &run->batch->spilled, page);

	if (count < 0)
		return count;
	run->next = (const struct event *)page->data;
	run->end = run->next + count;
	return 0;
}

int backlog__take(struct backlog *backlog, const struct event **event)
{
	struct run *run = heap__top(&backlog->runs)->item;
	struct held_batch *batch = run->batch;
	int error;

	release_spent(backlog);
	error = run->next == run->end ? read_page(backlog, run) : 0;
	if (error)
		return error;
	*event = run->next++;
	if (run->next != run->end) {
		heap__raise_top(&backlog->runs, run->next->ts);
	} else if (batch->spilled.next.count) {
		heap__raise_top(&backlog->runs, batch->spilled.next.first_ts);
		backlog->spent = batch;
	} else {
		heap__pop(&backlog->runs);
		backlog->spent = --batch->runs_left ? NULL : batch;
	}
	return 0;
}

void backlog__free(struct backlog *backlog)
{
	release_spent(backlog);
	for (size_t i = 0; i < backlog->runs.count; i++) {
		struct held_batch *batch = ((struct run *)backlog->runs.entries[i].item)->batch;

		if (!--batch->runs_left)
			free_batch(backlog, batch);
	}
	heap__free(&backlog->runs);
}
