/* A self-contained page: its data as JSON, and the style and scripts in assets/ that draw it. */
#pragma once

#include "base/json_writer.h"

#define PAGE_ROWS 500 /* in a table, at most */

enum page_kind {
	PAGE_REPORT,
	PAGE_COMPARISON,
	PAGE_WHY,
};

/* Fills an open object. It is called again with fewer `rows` if the page comes out too large. */
typedef int page_filler(struct json *json, const void *context, size_t rows);

int page__write(const char *path, enum page_kind kind, page_filler *write_data,
		const void *context);
