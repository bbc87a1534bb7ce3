/* Stacks merged into a tree, for a flame graph. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "model/frame.h"

/* A parent comes before its children. The first node is the root, and has no frame. */
struct call_node {
	struct stack_frame frame; /* with no line. A program's or a thread's has no module */
	uint32_t parent;
	uint64_t total_ns;
};

struct call_tree {
	VECTOR(struct call_node) nodes;
	struct idmap children; /* a node's index, by its parent and its function */
	uint64_t error_ns; /* a node may lack this much, if it was once dropped for want of room */
};

/* Moves `at` to a child, and gives 1. Gives 0 if the tree has no room for that, or -ENOMEM. */
int call_tree__descend(struct call_tree *tree, uint32_t *at, const struct stack_frame *frame);

/*
 * Adds the sample's stack beneath `titles`, which end with NULL. A full tree first drops its
 * lighter nodes, whose time stays in their parents. Gives 0 or -ENOMEM.
 */
int call_tree__add(struct call_tree *tree, const struct name *const *titles,
		   const struct sample *sample, uint64_t ns);

struct frame_text call_tree__label(const struct call_tree *tree, size_t index);

void call_tree__free(struct call_tree *tree);
