/* A length of wall time, split into its eight parts. */
#pragma once

#include <stdint.h>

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

struct split {
	uint64_t ns[PARTS];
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
}

static inline struct split split__since(struct split now, const struct split *then)
{
	for (int part = 0; part < PARTS; part++)
		now.ns[part] -= then->ns[part];
	return now;
}

/* Idle thread pools are all waiting, so rows are ranked by this. It is never 0 for a real row. */
static inline uint64_t split__activity(const struct split *split)
{
	return split->ns[PART_RUNNING] + split->ns[PART_RUNNABLE] + (split__total(split) > 0);
}
