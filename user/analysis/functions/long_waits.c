#include "analysis/functions/long_waits.h"

#include "base/clock.h"

/* The writer may have moved the wake-up a little, to keep it from tying with another. */
#define SLACK_NS (5 * NS_PER_US)

struct long_waits long_waits__empty(const struct trace_header *header)
{
	const char *ns = trace_header__option(header, "--long-block ");

	return (struct long_waits){ .least_ns = ns ? strtoull(ns, NULL, 10) : UINT64_MAX,
				    .rows = row_file__empty(sizeof(struct long_wait)) };
}

int long_waits__add(struct long_waits *waits, struct long_wait wait, uint64_t length_ns)
{
	if (length_ns + SLACK_NS < waits->least_ns)
		return 0;
	return row_file__put(&waits->rows, waits->rows.count, &wait);
}

/* How many ended before `ts`. Most stacks come soon, so this gallops back from the last. */
static int count_before(const struct row_file *rows, uint64_t ts, uint64_t *count)
{
	uint64_t low = 0, high = rows->count;
	int error = 0;

	for (uint64_t step = 1; low < high && !error; step = MIN(2 * step, rows->count)) {
		uint64_t probe = high - MIN(step, (high - low + 1) / 2);
		struct long_wait row = { 0 };

		error = row_file__get(rows, probe, &row);
		if (row.end_ns < ts)
			low = probe + 1;
		else
			high = probe;
	}
	*count = low;
	return error;
}

int long_waits__find(const struct long_waits *waits, struct long_wait *wait)
{
	uint64_t index;
	int error = count_before(&waits->rows, wait->end_ns - MIN(wait->end_ns, SLACK_NS), &index);

	for (; index < waits->rows.count && !error; index++) {
		struct long_wait row = { 0 };

		error = row_file__get(&waits->rows, index, &row);
		if (row.end_ns > wait->end_ns + SLACK_NS)
			break;
		if (row.tid == wait->tid) {
			*wait = row;
			break;
		}
	}
	return error;
}
