/* Stacks merged into a tree, for a flame graph. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "model/frame.h"

/* What a flame graph calls the frames that it leaves out, so that their time is no one else's. */
#define NARROW_FRAMES "(too narrow to keep)"

/* A parent comes before its children. The first node is the root, and has no frame. */
struct call_node {
	struct stack_frame frame; /* with no line. A program's or a thread's has no module */
	uint32_t parent;
	uint64_t owner; /* tells apart children of the root that have one name; or 0 */
	uint64_t total_ns;
	uint64_t dropped_ns; /* of total_ns, in children that were dropped for want of room */
};

struct call_tree {
	VECTOR(struct call_node) nodes;
	struct idmap children; /* a node's index, by its parent and its function */
	uint64_t error_ns; /* a node may lack this much, if it was once dropped for want of room */
};

/* Moves `at` to a child, and gives 1. Gives 0 if the tree has no room for that, or -ENOMEM. */
int call_tree__descend(struct call_tree *tree, uint32_t *at, const struct stack_frame *frame);

/*
 * Adds the sample's stack beneath `titles`, which end with NULL. The first title gets `owner`. A
 * full tree first drops its lighter nodes, whose time stays in their parents. Gives 0 or -ENOMEM.
 */
int call_tree__add_for(struct call_tree *tree, uint64_t owner, const struct name *const *titles,
		       const struct sample *sample, uint64_t ns);

static inline int call_tree__add(struct call_tree *tree, const struct name *const *titles,
				 const struct sample *sample, uint64_t ns)
{
	return call_tree__add_for(tree, 0, titles, sample, ns);
}

struct frame_text call_tree__label(const struct call_tree *tree, size_t index);

void call_tree__free(struct call_tree *tree);
