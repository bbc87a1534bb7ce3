#include "model/call_tree.h"

#include <errno.h>

#include "base/hash.h"

#define MAX_NODES 100000

int call_tree__descend(struct call_tree *tree, uint32_t *at, const struct stack_frame *frame)
{
	uint64_t words[] = { *at, !frame->module,
			     frame->module ? frame__function_key(frame) : frame->function->id };
	uint64_t key = hash__words(words, ARRAY_SIZE(words));
	uintptr_t child = (uintptr_t)idmap__get(&tree->children, key);

	if (!child) {
		struct call_node added = { .frame = *frame, .parent = *at };

		if (!vector__reach(&tree->nodes, 0))
			return -ENOMEM;
		child = tree->nodes.count;
		if (child == MAX_NODES)
			return 0;
		added.frame.line = 0;
		if (vector__append(&tree->nodes, added) ||
		    idmap__put(&tree->children, key, (void *)child))
			return -ENOMEM;
	}
	*at = (uint32_t)child;
	return 1;
}

static int add_frame(struct call_tree *tree, uint32_t *at, const struct stack_frame *frame,
		     uint64_t ns)
{
	int result = call_tree__descend(tree, at, frame);

	if (result > 0)
		tree->nodes.items[*at].total_ns += ns;
	else
		tree->shortened_ns += ns;
	return result;
}

int call_tree__add(struct call_tree *tree, const struct name *const *titles,
		   const struct sample *sample, uint64_t ns)
{
	uint32_t at = 0;
	int result = 1;

	if (!vector__reach(&tree->nodes, 0))
		return -ENOMEM;
	tree->nodes.items[0].total_ns += ns;
	for (; *titles && result > 0; titles++)
		result = add_frame(tree, &at, &(struct stack_frame){ .function = *titles }, ns);
	for (uint32_t depth = 0; depth < sample->depth && result > 0; depth++)
		result = add_frame(tree, &at, &sample->frames[depth], ns);
	return MIN(result, 0);
}

struct frame_text call_tree__label(const struct call_tree *tree, size_t index)
{
	return index ? frame__label(&tree->nodes.items[index].frame) : (struct frame_text){ "all" };
}

void call_tree__free(struct call_tree *tree)
{
	vector__free(&tree->nodes);
	idmap__clear(&tree->children, NULL);
}
