/* The file is private to this process, so events keep their pointers to names. */
#include "model/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/temporary.h"
#include "base/util.h"
#include "model/clone.h"

#define PAGE_BYTES (32 * KIB)
/* A page stays in memory from its first event to its last, so a late begin gets its own. */
#define MAX_PAUSE_NS (500 * NS_PER_MS)
/* A file system frees only whole blocks. */
#define RUN_ALIGNMENT (4 * KIB)
#define ZSTD_LEVEL 1

static size_t page_size(const struct spill *spill)
{
	return spill->events.count * sizeof(struct event) + spill->payloads.size;
}

static int end_page(struct spill *spill)
{
	struct event *events = spill->events.items;
	size_t count = spill->events.count;
	size_t plain_size = page_size(spill);
	size_t size = ZSTD_compressBound(plain_size);
	struct page_header header = { events->ts, (uint32_t)count, (uint32_t)plain_size, 0 };
	uint8_t *out = buffer__reserve(&spill->pages, sizeof(header) + size);

	/* Steps in time compress far better than times. */
	for (size_t i = count - 1; i; i--)
		events[i].ts -= events[i - 1].ts;
	if (!spill->compressor)
		spill->compressor = ZSTD_createCCtx();
	if (!out || !spill->compressor ||
	    buffer__append(&spill->plain, events, count * sizeof(*events)) ||
	    buffer__append(&spill->plain, spill->payloads.data, spill->payloads.size))
		return log__out_of_memory();
	size = ZSTD_compressCCtx(spill->compressor, out + sizeof(header), size, spill->plain.data,
				 plain_size, ZSTD_LEVEL);
	if (ZSTD_isError(size))
		return log__fail(EIO, "cannot compress: %s", ZSTD_getErrorName(size));
	header.size = (uint32_t)size;
	memcpy(out, &header, sizeof(header));
	spill->pages.size += sizeof(header) + size;
	spill->events.count = spill->payloads.size = spill->plain.size = 0;
	return 0;
}

static bool needs_new_page(const struct spill *spill, uint64_t ts)
{
	return spill->events.count && (page_size(spill) >= PAGE_BYTES ||
				       ts - vector__last(&spill->events)->ts > MAX_PAUSE_NS);
}

int spill__add(struct spill *spill, const struct event *event)
{
	int error = needs_new_page(spill, event->ts) ? end_page(spill) : 0;
	struct event *copy;
	void *payload;

	if (error)
		return error;
	copy = vector__add(&spill->events);
	payload = buffer__extend(&spill->payloads, event__payload_size(event));
	if (!copy || !payload)
		return log__out_of_memory();
	*copy = *event;
	event__copy_payload(copy, payload);
	return 0;
}

static int open_file(struct spill *spill)
{
	spill->fd =
		spill->stays_in_memory ? memfd_create("weft-held", MFD_CLOEXEC) : temporary__open();
	spill->has_file = spill->fd >= 0;
	if (spill->has_file)
		return 0;
	return spill->stays_in_memory ? log__errno("cannot get memory to hold events") : spill->fd;
}

int spill__end_run(struct spill *spill, struct spilled_run *run)
{
	struct buffer *pages = &spill->pages;
	int error = end_page(spill);
	size_t unpadded = pages->size + sizeof(run->next);
	size_t size = (unpadded + RUN_ALIGNMENT - 1) / RUN_ALIGNMENT * RUN_ALIGNMENT;

	if (!error && !spill->has_file)
		error = open_file(spill);
	if (error)
		return error;
	if (!buffer__reserve(pages, size - pages->size))
		return log__out_of_memory();
	memset(pages->data + pages->size, 0, size - pages->size);
	pages->size = 0;
	if (io__write_all(spill->fd, pages->data, size))
		return log__errno("cannot write a temporary file; set TMPDIR");
	*run = (struct spilled_run){ .start = spill->file_size,
				     .size = size,
				     .position = spill->file_size + sizeof(run->next) };
	memcpy(&run->next, pages->data, sizeof(run->next));
	spill->file_size += size;
	spill->held_bytes += size;
	return 0;
}

int spill__read_page(struct spill *spill, struct spilled_run *run, struct buffer *page)
{
	const struct page_header header = run->next;
	size_t size = header.size + sizeof(header);
	uint8_t *compressed = buffer__reserve(&spill->compressed, size), *payload;
	struct event *events;

	page->size = 0;
	events = buffer__extend(page, header.plain_size);
	if (!spill->expander)
		spill->expander = ZSTD_createDCtx();
	if (!compressed || !events || !spill->expander)
		return log__out_of_memory();
	if (pread(spill->fd, compressed, size, (off_t)run->position) != (ssize_t)size ||
	    ZSTD_decompressDCtx(spill->expander, events, header.plain_size, compressed,
				header.size) != header.plain_size)
		return log__fail(EIO, "cannot read a temporary file back");
	memcpy(&run->next, compressed + header.size, sizeof(run->next));
	run->position += size;
	payload = (uint8_t *)(events + header.count);
	for (uint32_t i = 0; i < header.count; i++) {
		events[i].ts += i ? events[i - 1].ts : 0;
		payload += event__attach_payload(&events[i], payload);
	}
	return (int)header.count;
}

void spill__drop(struct spill *spill, const struct spilled_run *run)
{
	spill->held_bytes -= run->size;
	if (fallocate(spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)run->start,
		      (off_t)run->size))
		log__debug("a temporary file keeps its size until it is closed");
}

void spill__free(struct spill *spill)
{
	if (spill->has_file)
		close(spill->fd);
	vector__free(&spill->events);
	buffer__free(&spill->plain);
	buffer__free(&spill->payloads);
	buffer__free(&spill->pages);
	buffer__free(&spill->compressed);
	ZSTD_freeCCtx(spill->compressor);
	ZSTD_freeDCtx(spill->expander);
	*spill = (struct spill){ 0 };
}
