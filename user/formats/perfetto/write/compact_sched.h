/* One CPU's switches and wakings, as Perfetto's columns. */
#pragma once

#include "formats/perfetto/write/draft.h"

/* A large host's columns are mostly this short, and a copy of a constant size needs no call. */
#define SHORT_COLUMN 32

/* Some of a draft's rows, by their places. */
struct row_list {
	const uint32_t *places;
	size_t count;
};

/* The size of `space` for so many rows. */
size_t compact_sched__space(size_t row_count);

/*
 * Writes the fields of a CompactSched message, and returns the position after them. `out` needs
 * SHORT_COLUMN bytes to spare.
 */
uint8_t *compact_sched__put(uint8_t *out, struct draft *draft,
			    const struct row_list rows[COMPACT_KINDS], uint8_t *space);
