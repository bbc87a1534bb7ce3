#include "base/sorter.h"

#include <errno.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "base/temporary.h"
#include "base/util.h"

#define RUN_BYTES (16 * MIB)
/* A merge holds one finished sorter for each input. */
#define RESTING_BYTES MIB
#define BLOCK_BYTES (64 * KIB)

struct frame {
	struct sort_key key;
	uint64_t size; /* with this header */
};

struct sorted_run {
	uint64_t start, end, position; /* position is that of the block in the file */
	struct buffer block;
	size_t used;
};

static int compare_frames(const struct frame *left, const struct frame *right)
{
	const struct sort_key *a = &left->key, *b = &right->key;

	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	if (a->second != b->second)
		return a->second < b->second ? -1 : 1;
	return (a->third > b->third) - (a->third < b->third);
}

static int compare_offsets(const void *left, const void *right, void *records)
{
	return compare_frames((void *)((char *)records + *(const size_t *)left),
			      (void *)((char *)records + *(const size_t *)right));
}

static const struct frame *frame_in_memory(const struct sorter *sorter, size_t index)
{
	return (void *)(sorter->records.data + sorter->offsets.items[index]);
}

static void sort_memory(struct sorter *sorter)
{
	if (sorter->offsets.count)
		qsort_r(sorter->offsets.items, sorter->offsets.count, sizeof(size_t),
			compare_offsets, sorter->records.data);
}

static int spill(struct sorter *sorter)
{
	struct sorted_run run = { .start = sorter->file_size,
				  .end = sorter->file_size + sorter->records.size };
	size_t count = sorter->offsets.count;
	CLEANUP(buffer__free) struct buffer block = { 0 };

	if (!sorter->has_file && (sorter->fd = temporary__open()) < 0)
		return sorter->fd;
	sorter->has_file = true;
	sort_memory(sorter);
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = frame_in_memory(sorter, i);

		if (buffer__append(&block, frame, frame->size))
			return log__out_of_memory();
		if (block.size < BLOCK_BYTES && i + 1 < count)
			continue;
		if (io__write_all(sorter->fd, block.data, block.size))
			return log__errno("cannot write a temporary file; set TMPDIR");
		block.size = 0;
	}
	sorter->file_size = run.end;
	buffer__free(&sorter->records);
	vector__free(&sorter->offsets);
	return count && vector__append(&sorter->runs, run) ? log__out_of_memory() : 0;
}

int sorter__add(struct sorter *sorter, struct sort_key key, size_t size, void **record)
{
	int error = sorter->records.size >= RUN_BYTES ? spill(sorter) : 0;
	size_t offset = sorter->records.size, framed = sizeof(struct frame) + (size + 7) / 8 * 8;
	struct frame *frame = error ? NULL : buffer__extend(&sorter->records, framed);

	if (!frame || vector__append(&sorter->offsets, offset))
		return error ? error : log__out_of_memory();
	memset(frame, 0, framed);
	*frame = (struct frame){ key, framed };
	*record = frame + 1;
	return 0;
}

static const struct frame *frame_of(const struct sorted_run *run)
{
	return (const void *)(run->block.data + run->used);
}

/* Makes sure that the block holds the whole of its next frame. */
static int fill_block(struct sorter *sorter, struct sorted_run *run)
{
	for (;;) {
		size_t held = run->block.size - run->used;
		size_t needed =
			held < sizeof(struct frame) ? sizeof(struct frame) : frame_of(run)->size;
		size_t wanted;

		if (held >= needed)
			return 0;
		run->position += run->used;
		run->used = run->block.size = 0;
		wanted = MIN(MAX(needed, BLOCK_BYTES), run->end - run->position);
		if (!buffer__extend(&run->block, wanted))
			return log__out_of_memory();
		if (pread(sorter->fd, run->block.data, wanted, (off_t)run->position) !=
		    (ssize_t)wanted)
			return log__errno("cannot read a temporary file");
	}
}

/* The queue is kept in falling order, so that the next record is that of its last run. */
static int enqueue(struct sorter *sorter, struct sorted_run *run)
{
	size_t low = 0, count = sorter->queue.count, high = count;
	struct sorted_run **queue;
	int error;

	if (run->position + run->used == run->end)
		return 0;
	error = fill_block(sorter, run);
	if (error || vector__append(&sorter->queue, run))
		return error ? error : log__out_of_memory();
	queue = sorter->queue.items;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_frames(frame_of(queue[middle]), frame_of(run)) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	memmove(queue + low + 1, queue + low, (count - low) * sizeof(struct sorted_run *));
	queue[low] = run;
	return 0;
}

int sorter__rewind(struct sorter *sorter)
{
	int error = 0;

	if (!sorter->is_sorted && (sorter->has_file || sorter->records.size > RESTING_BYTES))
		error = spill(sorter);
	else if (!sorter->is_sorted)
		sort_memory(sorter);
	sorter->is_sorted = true;
	sorter->has_given = false;
	sorter->next_offset = sorter->queue.count = 0;
	for (size_t i = 0; i < sorter->runs.count && !error; i++) {
		struct sorted_run *run = &sorter->runs.items[i];

		run->position = run->start;
		run->used = run->block.size = 0;
		error = enqueue(sorter, run);
	}
	return error;
}

int sorter__next(struct sorter *sorter, const void **record)
{
	if (!sorter->has_file) {
		if (sorter->next_offset == sorter->offsets.count)
			return 0;
		*record = frame_in_memory(sorter, sorter->next_offset++) + 1;
		return 1;
	}
	if (sorter->has_given && sorter->queue.count) {
		struct sorted_run *run = *vector__last(&sorter->queue);
		int error;

		sorter->queue.count--;
		run->used += frame_of(run)->size;
		error = enqueue(sorter, run);
		if (error)
			return error;
	}
	sorter->has_given = true;
	if (sorter->queue.count)
		*record = frame_of(*vector__last(&sorter->queue)) + 1;
	return sorter->queue.count > 0;
}

void sorter__free(struct sorter *sorter)
{
	for (size_t i = 0; i < sorter->runs.count; i++)
		buffer__free(&sorter->runs.items[i].block);
	buffer__free(&sorter->records);
	vector__free(&sorter->offsets);
	vector__free(&sorter->runs);
	vector__free(&sorter->queue);
	if (sorter->has_file)
		close(sorter->fd);
	*sorter = (struct sorter){ 0 };
}
