/* A length of wall time, split into its eight parts. */
#pragma once

#include <stdint.h>

#include "base/util.h"
#include "model/wait.h"

enum part {
	PART_RUNNING,
	PART_RUNNABLE,
	PART_INPUT,
	PART_OUTPUT,
	PART_LOCK,
	PART_CHILD,
	PART_SLEEP,
	PART_OTHER,
	PARTS,
};

extern const char *const part_names[PARTS];

static inline enum part part__of(const struct blocking *blocking)
{
	static const uint8_t parts[WAIT_KINDS] = {
		[WAIT_OTHER] = PART_OTHER, [WAIT_INPUT] = PART_INPUT, [WAIT_OUTPUT] = PART_OUTPUT,
		[WAIT_LOCK] = PART_LOCK,   [WAIT_CHILD] = PART_CHILD, [WAIT_SLEEP] = PART_SLEEP,
	};

	return blocking__is_runnable(blocking) ? PART_RUNNABLE : parts[blocking->wait];
}

/* Time that is also counted in the parts. */
enum share {
	SHARE_IDLE,	 /* of input and lock */
	SHARE_THROTTLED, /* of runnable */
	SHARES,
};

struct split {
	uint64_t ns[PARTS];
	uint64_t share_ns[SHARES];
};

static inline uint64_t split__total(const struct split *split)
{
	uint64_t total = 0;

	for (int part = 0; part < PARTS; part++)
		total += split->ns[part];
	return total;
}

static inline void split__add(struct split *sum, const struct split *split)
{
	for (int part = 0; part < PARTS; part++)
		sum->ns[part] += split->ns[part];
	for (int share = 0; share < SHARES; share++)
		sum->share_ns[share] += split->share_ns[share];
}

static inline struct split split__since(struct split now, const struct split *then)
{
	for (int part = 0; part < PARTS; part++)
		now.ns[part] -= then->ns[part];
	for (int share = 0; share < SHARES; share++)
		now.share_ns[share] -= MIN(now.share_ns[share], then->share_ns[share]);
	return now;
}

/* A part that was cut back may have lost time that its share still has. */
static inline uint64_t split__share(const struct split *split, enum share share)
{
	uint64_t whole = share == SHARE_IDLE ? split->ns[PART_INPUT] + split->ns[PART_LOCK]
					     : split->ns[PART_RUNNABLE];

	return MIN(split->share_ns[share], whole);
}

/*
 * Rows are ranked by this, since by total time idle thread pools would come first. It is 0
 * only for a row with no time at all.
 */
static inline uint64_t split__activity(const struct split *split)
{
	if (!split__total(split))
		return 0;
	return split->ns[PART_RUNNING] + split->ns[PART_RUNNABLE] + 1;
}
