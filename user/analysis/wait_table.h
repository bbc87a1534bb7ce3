/* The waits for each resource. Beyond a limit, the lightest are folded into a row for their kind.
 */
#pragma once

#include "analysis/credits.h"
#include "analysis/histogram.h"
#include "base/vector.h"

#define MAX_WAIT_ROWS 4096

struct wait_row {
	struct resource *resource;
	uint16_t host;
	bool is_idle;
	bool is_rest; /* of its kind. It has no percentiles and no threads */
	struct histogram durations;
	uint64_t folded_count; /* of waits, in the rest */
	uint64_t parked_ns;    /* in a futex or a set of unknown use, until a timeout or the end */
	uint64_t last_end_ns;  /* a holder that was read before this may have let go */
	struct credits threads, ended_by;
};

/* Zeroed is empty. */
struct wait_table {
	VECTOR(struct wait_row *) rows; /* once finished, the longest first */
	struct idmap by_key;
	uint64_t folded_ns; /* the latest last_end_ns of a row that was folded */
};

/* NULL if out of memory. It lasts until the next call. */
struct wait_row *wait_table__need(struct wait_table *table, uint16_t host,
				  const struct resource *resource, bool is_idle);

const struct wait_row *wait_table__find(const struct wait_table *table, uint16_t host,
					const struct resource *resource, bool is_idle);

static inline uint64_t wait_row__count(const struct wait_row *row)
{
	return row->durations.count + row->folded_count;
}

/* The time that may have held work up. */
static inline uint64_t wait_row__slow_ns(const struct wait_row *row)
{
	return row->is_idle ? 0 : row->durations.total - row->parked_ns;
}

void wait_table__finish(struct wait_table *table);
void wait_table__free(struct wait_table *table);
