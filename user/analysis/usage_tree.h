/*
 * Adds each reading to any number of sums in constant time. A reading is left at the root of a
 * binary tree of seats, and is handed down one path when a sum joins or leaves. Zeroed is empty.
 */
#pragma once

#include "analysis/usage.h"
#include "base/vector.h"

struct usage_tree {
	VECTOR(struct seat) seats;
	VECTOR(size_t) vacant; /* indices of seats */
	size_t members;
};

/* `sum` gets the readings from now on, and is up to date once it has left. */
int usage_tree__join(struct usage_tree *tree, struct usage_sum *sum, size_t *seat);
void usage_tree__leave(struct usage_tree *tree, size_t seat);

void usage_tree__add(struct usage_tree *tree, const struct metrics *metrics);
void usage_tree__free(struct usage_tree *tree);
