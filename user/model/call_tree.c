#include "model/call_tree.h"

#include <errno.h>

#include "base/hash.h"

#define MAX_NODES 100000
#define DROPPED UINT32_MAX

static uint64_t key_of(uint32_t parent, uint64_t owner, const struct stack_frame *frame)
{
	uint64_t words[] = { (uint64_t)parent << 1 | !frame->module, owner,
			     frame->module ? frame__function_key(frame) : frame->function->id };

	return hash__words(words, ARRAY_SIZE(words));
}

static int descend(struct call_tree *tree, uint32_t *at, uint64_t owner,
		   const struct stack_frame *frame)
{
	uint64_t key = key_of(*at, owner, frame);
	uintptr_t child = (uintptr_t)idmap__get(&tree->children, key);

	if (!child) {
		struct call_node added = { .frame = *frame, .parent = *at, .owner = owner };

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

int call_tree__descend(struct call_tree *tree, uint32_t *at, const struct stack_frame *frame)
{
	return descend(tree, at, 0, frame);
}

/* No child outweighs its parent, so what is left is a tree. */
static int drop_lighter_half(struct call_tree *tree)
{
	size_t count = tree->nodes.count;
	AUTO_FREE uint64_t *weights = calloc(count, sizeof(*weights));
	AUTO_FREE uint32_t *places = calloc(count, sizeof(*places));

	if (!weights || !places)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		weights[i] = tree->nodes.items[i].total_ns;
	qsort(weights, count, sizeof(*weights), u64__compare);
	tree->error_ns += weights[count / 2];
	idmap__clear(&tree->children, NULL);
	tree->nodes.count = 1;
	for (size_t i = 1; i < count; i++) {
		struct call_node node = tree->nodes.items[i];

		node.parent = places[node.parent];
		if (node.total_ns <= weights[count / 2]) {
			places[i] = DROPPED;
			if (node.parent != DROPPED)
				tree->nodes.items[node.parent].dropped_ns += node.total_ns;
			continue;
		}
		places[i] = (uint32_t)tree->nodes.count++;
		tree->nodes.items[places[i]] = node;
		if (idmap__put(&tree->children, key_of(node.parent, node.owner, &node.frame),
			       (void *)(uintptr_t)places[i]))
			return -ENOMEM;
	}
	return 0;
}

static int add_frame(struct call_tree *tree, uint32_t *at, uint64_t owner,
		     const struct stack_frame *frame, uint64_t ns)
{
	int result = descend(tree, at, *at ? 0 : owner, frame);

	if (result > 0)
		tree->nodes.items[*at].total_ns += ns;
	return result;
}

int call_tree__add_for(struct call_tree *tree, uint64_t owner, const struct name *const *titles,
		       const struct sample *sample, uint64_t ns)
{
	uint32_t at = 0;
	int result = 1;

	if (!vector__reach(&tree->nodes, 0))
		return -ENOMEM;
	if (tree->nodes.count + 2 * (size_t)MAX_STACK_DEPTH > MAX_NODES && drop_lighter_half(tree))
		return -ENOMEM;
	tree->nodes.items[0].total_ns += ns;
	for (; *titles && result > 0; titles++)
		result = add_frame(tree, &at, owner, &(struct stack_frame){ .function = *titles },
				   ns);
	for (uint32_t depth = 0; depth < sample->depth && result > 0; depth++)
		result = add_frame(tree, &at, owner, &sample->frames[depth], ns);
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
