#include "analysis/row_file.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/temporary.h"
#include "base/util.h"

struct row_file row_file__with_cache(size_t row_size, uint32_t cached_pages)
{
	struct row_file file = { .row_size = row_size, .slot_count = cached_pages };

	while (row_size << (file.page_shift + 1) <= ROW_PAGE_BYTES)
		file.page_shift++;
	return file;
}

static int write_page(struct row_cache *cache, struct row_page *page, size_t size)
{
	if (cache->fd < 0)
		cache->fd = temporary__open();
	if (cache->fd < 0)
		return cache->fd;
	/* A short write sets no errno. */
	errno = ENOSPC;
	if (pwrite(cache->fd, page->rows, size, (off_t)((page->number - 1) * size)) !=
	    (ssize_t)size)
		return log__errno("cannot write a temporary file; set TMPDIR");
	cache->pages_on_disk = MAX(cache->pages_on_disk, page->number);
	page->is_dirty = false;
	return 0;
}

int row_file__load(struct row_file *file, uint64_t page_number)
{
	size_t size = file->row_size << file->page_shift;
	struct row_cache *cache = file->cache;
	struct row_page *page;
	int error;

	if (!cache) {
		cache = calloc(1, sizeof(*cache) + file->slot_count * sizeof(*page));
		if (!cache)
			return log__out_of_memory();
		cache->fd = -1;
		file->cache = cache;
	}
	page = &cache->slots[page_number & (file->slot_count - 1)];
	if (!page->rows)
		page->rows = malloc(size);
	if (!page->rows)
		return log__out_of_memory();
	error = page->is_dirty ? write_page(cache, page, size) : 0;
	if (error)
		return error;
	page->number = 0;
	if (page_number > cache->pages_on_disk)
		memset(page->rows, 0, size);
	else if (pread(cache->fd, page->rows, size, (off_t)((page_number - 1) * size)) < 0)
		return log__errno("cannot read a temporary file");
	page->number = page_number;
	return 0;
}

int row_file__put(struct row_file *file, uint64_t index, const void *row)
{
	void *place;
	int error = row_file__at(file, index, true, &place);

	file->count = MAX(file->count, index + 1);
	if (!error)
		memcpy(place, row, file->row_size);
	return error;
}

int row_file__get(const struct row_file *file, uint64_t index, void *row)
{
	struct row_file reading = *file; /* which shares its cache */
	void *place = NULL;
	int error = file->cache ? row_file__at(&reading, index, false, &place) : 0;

	if (place)
		memcpy(row, place, file->row_size);
	else
		memset(row, 0, file->row_size);
	return error;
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
	if (!file->cache)
		return;
	for (uint32_t i = 0; i < file->slot_count; i++)
		free(file->cache->slots[i].rows);
	close_fd(&file->cache->fd);
	free(file->cache);
	file->cache = NULL;
}
