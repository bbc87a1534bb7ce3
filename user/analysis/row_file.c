#include "analysis/row_file.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/temporary.h"
#include "base/util.h"

#define MEMORY_BYTES (128 * KIB)

static int put_in_memory(struct row_file *file, size_t at, const void *row)
{
	size_t end = at + file->row_size;
	size_t missing = end - MIN(end, file->memory.size);
	void *added = buffer__extend(&file->memory, missing);

	if (!added)
		return log__out_of_memory();
	memset(added, 0, missing);
	memcpy(file->memory.data + at, row, file->row_size);
	return 0;
}

static int put_on_disk(struct row_file *file, size_t at, const void *row)
{
	if (!file->is_open) {
		file->fd = temporary__open();
		if (file->fd < 0)
			return file->fd;
		file->is_open = true;
	}
	/* A short write sets no errno. */
	errno = ENOSPC;
	if (pwrite(file->fd, row, file->row_size, (off_t)at) != (ssize_t)file->row_size)
		return log__errno("cannot write a temporary file; set TMPDIR");
	return 0;
}

int row_file__put(struct row_file *file, uint64_t index, const void *row)
{
	size_t at = index * file->row_size;

	file->count = MAX(file->count, index + 1);
	if (at + file->row_size <= MEMORY_BYTES)
		return put_in_memory(file, at, row);
	return put_on_disk(file, at, row);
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

int row_file__rank(const struct row_file *file, uint64_t (*weigh)(const void *row),
		   struct ranking *ranking)
{
	AUTO_FREE void *row = malloc(file->row_size);
	int error = row ? 0 : log__out_of_memory();

	for (uint64_t index = 0; index < file->count && !error; index++) {
		error = row_file__get(file, index, row);
		if (!error && weigh(row))
			error = ranking__add(ranking, weigh(row), index);
	}
	ranking__finish(ranking);
	return error;
}

void row_file__free(struct row_file *file)
{
	buffer__free(&file->memory);
	if (file->is_open)
		close(file->fd);
}
