/* Stacks merged into a tree, for a flame graph. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "model/event.h"

/* A parent comes before its children. The first node is the root. */
struct call_node {
	const struct name *function;
	uint32_t parent;
	uint64_t total_ns;
};

struct call_tree {
	VECTOR(struct call_node) nodes;
	struct idmap children; /* a node's index, by its parent and its function */
};

/* When the tree is full, a stack ends at the deepest node that it already has. */
int call_tree__add(struct call_tree *tree, const struct name *program, const struct sample *sample);
void call_tree__free(struct call_tree *tree);
