/* A self-contained page: its data as JSON, and the style and scripts in assets/ that draw it. */
#pragma once

#include "base/json_writer.h"

#define PAGE_ROWS 500 /* in a table */

enum page_kind {
	PAGE_REPORT,
	PAGE_COMPARISON,
	PAGE_WHY,
};

/* `write_data` fills an open object. */
int page__write(const char *path, enum page_kind kind, json_filler *write_data,
		const void *context);
