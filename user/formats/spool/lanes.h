/*
 * The tracks over which one node's slices are spread, so that they nest on each. Finding one takes
 * logarithmic time. A zeroed struct has none.
 */
#pragma once

#include <stdbool.h>

#include "base/idmap.h"
#include "base/vector.h"

struct lane {
	uint32_t id; /* these two are the caller's */
	bool is_for_phases;
	struct lanes *owner;
	uint32_t index;
	uint64_t key;	      /* of its slices, among flat lanes */
	VECTOR(int64_t) ends; /* of the open slices, outermost first */
};

struct lanes {
	bool is_flat; /* a slice nests only in one of the same key, other than 0 */
	VECTOR(struct lane *) all;
	struct idmap by_key;
	/* A binary tree of the latest end that fits on any lane below, with leaves from `width`. */
	int64_t *room;
	size_t width;
};

/* NULL if out of memory. */
struct lane *lanes__add(struct lanes *lanes);
void lanes__free(struct lanes *lanes);

/* The first lane on which a slice that begins now would nest, or NULL. */
struct lane *lanes__find(const struct lanes *lanes, int64_t end, uint64_t key);

int lane__begin(struct lane *lane, int64_t end, uint64_t key);
/* Ends its innermost slice. */
void lane__end(struct lane *lane);

static inline uint32_t lanes__count(const struct lanes *lanes)
{
	return (uint32_t)lanes->all.count;
}

static inline struct lane *lanes__first(const struct lanes *lanes)
{
	return lanes->all.count ? lanes->all.items[0] : NULL;
}
