/* Keeps runs of events in a file, compressed, and gives them back a small page at a time. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "model/event.h"

/* A zeroed struct is ready. It makes a temporary file when it first needs one. */
struct spill {
	bool stays_in_memory;
	bool has_file;
	int fd;
	uint64_t file_size;
	uint64_t held_bytes;	     /* of the runs that are not yet dropped */
	VECTOR(struct event) events; /* of the page that is being filled */
	struct buffer payloads, plain, pages, compressed;
	struct ZSTD_CCtx_s *compressor;
	struct ZSTD_DCtx_s *expander;
};

struct page_header {
	uint64_t first_ts;
	uint32_t count, plain_size, size;
};

struct spilled_run {
	uint64_t start, size;
	uint64_t position;	 /* of the next page's body */
	struct page_header next; /* its count is 0 past the last page */
};

/* All these print any failure. A run is written by adding its events in time order. */
int spill__add(struct spill *spill, const struct event *event);
int spill__end_run(struct spill *spill, struct spilled_run *run);

/* Fills `page` with the next page, which starts with its events. Returns their count. */
int spill__read_page(struct spill *spill, struct spilled_run *run, struct buffer *page);

/* Gives the run's room back. */
void spill__drop(struct spill *spill, const struct spilled_run *run);

void spill__free(struct spill *spill);
