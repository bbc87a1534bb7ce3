#include "analysis/call_tree.h"

#include <errno.h>

#define MAX_NODES 100000

static struct call_node *node_at(const struct call_tree *tree, size_t index)
{
	return &BUFFER_ITEMS(&tree->nodes, struct call_node)[index];
}

int call_tree__add(struct call_tree *tree, const struct name *program, const struct sample *sample)
{
	uint32_t at = 0;

	if (!tree->nodes.size &&
	    buffer__append(&tree->nodes, &(struct call_node){ 0 }, sizeof(struct call_node)))
		return -ENOMEM;
	node_at(tree, 0)->total_ns += sample->weight_ns;
	for (uint32_t depth = 0; depth <= sample->depth; depth++) {
		struct call_node added = { .function = depth ? sample->frames[depth - 1].function
							     : program,
					   .parent = at };
		uint64_t key = (uint64_t)at * MAX_NAMES + added.function->id;
		uintptr_t child = (uintptr_t)idmap__get(&tree->children, key);

		if (!child) {
			child = BUFFER_COUNT(&tree->nodes, struct call_node);
			if (child == MAX_NODES)
				break;
			if (buffer__append(&tree->nodes, &added, sizeof(added)) ||
			    idmap__put(&tree->children, key, (void *)child))
				return -ENOMEM;
		}
		at = (uint32_t)child;
		node_at(tree, at)->total_ns += sample->weight_ns;
	}
	return 0;
}

void call_tree__free(struct call_tree *tree)
{
	buffer__free(&tree->nodes);
	idmap__clear(&tree->children, NULL);
}
