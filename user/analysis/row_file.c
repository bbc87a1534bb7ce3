#include "analysis/row_file.h"

#include <errno.h>
#include <string.h>

#include "analysis/ranking.h"
#include "base/log.h"
#include "base/temporary.h"
#include "base/util.h"

#define MEMORY_BYTES (128 * KIB)

static int open_file(struct row_file *file)
{
	file->fd = temporary__open();
	file->is_open = file->fd >= 0;
	return MIN(file->fd, 0);
}

int row_file__put(struct row_file *file, uint64_t index, const void *row)
{
	size_t at = index * file->row_size, end = at + file->row_size;
	int error;

	file->count = MAX(file->count, index + 1);
	if (end <= MEMORY_BYTES) {
		size_t missing = end - MIN(end, file->memory.size);
		void *added = buffer__extend(&file->memory, missing);

		if (!added)
			return log__out_of_memory();
		memset(added, 0, missing);
		memcpy(file->memory.data + at, row, file->row_size);
		return 0;
	}
	error = file->is_open ? 0 : open_file(file);
	errno = ENOSPC;
	if (!error && pwrite(file->fd, row, file->row_size, (off_t)at) != (ssize_t)file->row_size)
		return log__errno("cannot write a temporary file; set TMPDIR");
	return error;
}

int row_file__get(const struct row_file *file, uint64_t index, void *row)
{
	size_t at = index * file->row_size;

	memset(row, 0, file->row_size);
	if (at + file->row_size <= file->memory.size)
		memcpy(row, file->memory.data + at, file->row_size);
	else if (file->is_open && pread(file->fd, row, file->row_size, (off_t)at) < 0)
		return log__errno("cannot read a temporary file");
	return 0;
}

int row_file__top(const struct row_file *file, uint64_t (*weigh)(const void *row), size_t limit,
		  struct buffer *rows)
{
	CLEANUP(ranking__free) struct ranking ranking = { .limit = limit };
	AUTO_FREE void *row = malloc(file->row_size);
	int error = row ? 0 : log__out_of_memory();

	for (uint64_t index = 0; index < file->count && !error; index++) {
		error = row_file__get(file, index, row);
		if (!error && weigh(row))
			error = ranking__add(&ranking, weigh(row), index);
	}
	ranking__finish(&ranking);
	for (size_t place = 0; place < ranking__count(&ranking) && !error; place++) {
		void *kept = buffer__extend(rows, file->row_size);

		error = kept ? row_file__get(file, ranking__index(&ranking, place), kept)
			     : log__out_of_memory();
	}
	return error;
}

void row_file__free(struct row_file *file)
{
	buffer__free(&file->memory);
	if (file->is_open)
		close(file->fd);
}
