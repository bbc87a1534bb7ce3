/*
 * What was read from and written to each file, or each peer. There may be millions, so when the
 * table is full, its lighter half is folded into one row.
 */
#pragma once

#include <stdbool.h>

#include "base/idmap.h"
#include "base/vector.h"

#define MAX_TRANSFER_ROWS 4096

struct transfer_sums {
	uint64_t reads, read_bytes, writes, written_bytes, total_ns;
};

struct transfer_row {
	struct transfer_sums sums;
	uint64_t key;
	uint32_t open_calls; /* it is not folded while a call refers to it */
	uint16_t host;
	bool may_be_partial; /* an earlier row of this name may have been folded */
	char name[];
};

/* A zeroed struct is empty. */
struct transfer_table {
	VECTOR(struct transfer_row *) rows;
	struct idmap by_key;
	size_t rows_in_use; /* that the last fold had to leave */
	struct transfer_sums folded;
	uint64_t folded_rows;
	uint8_t *folded_keys; /* a bit for each, which several may share */
};

/* NULL if out of memory. The row lasts until the next call, or while it has open calls. */
struct transfer_row *transfer_table__need(struct transfer_table *table, uint16_t host,
					  const char *name);

/* Sorts the rows, the longest time first, and drops those to which nothing was charged. */
void transfer_table__finish(struct transfer_table *table);
void transfer_table__free(struct transfer_table *table);

static inline void transfer_sums__add(struct transfer_sums *sums, const struct transfer_sums *more)
{
	sums->reads += more->reads;
	sums->read_bytes += more->read_bytes;
	sums->writes += more->writes;
	sums->written_bytes += more->written_bytes;
	sums->total_ns += more->total_ns;
}
