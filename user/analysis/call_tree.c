#include "analysis/call_tree.h"

#include <errno.h>

#define MAX_NODES 100000

int call_tree__add(struct call_tree *tree, const struct name *program, const struct sample *sample)
{
	uint32_t at = 0;

	if (!tree->nodes.count && vector__append(&tree->nodes, (struct call_node){ 0 }))
		return -ENOMEM;
	tree->nodes.items[0].total_ns += sample->weight_ns;
	for (uint32_t depth = 0; depth <= sample->depth; depth++) {
		const struct name *function = depth ? sample->frames[depth - 1].function : program;
		struct call_node added = { .function = function, .parent = at };
		uint64_t key = (uint64_t)at * MAX_NAMES + function->id;
		uintptr_t child = (uintptr_t)idmap__get(&tree->children, key);

		if (!child) {
			child = tree->nodes.count;
			if (child == MAX_NODES)
				break;
			if (vector__append(&tree->nodes, added) ||
			    idmap__put(&tree->children, key, (void *)child))
				return -ENOMEM;
		}
		at = (uint32_t)child;
		tree->nodes.items[at].total_ns += sample->weight_ns;
	}
	return 0;
}

void call_tree__free(struct call_tree *tree)
{
	vector__free(&tree->nodes);
	idmap__clear(&tree->children, NULL);
}
