#include "analysis/usage_tree.h"

#include <errno.h>

/* The children of seat n are 2n + 1 and 2n + 2. */
struct seat {
	struct usage_sum *member; /* or NULL */
	struct usage_sum owed;	  /* to the member, and to every seat below */
};

/* Hands down all that is owed along the path to a seat, which may be the next to be made. */
static void settle(struct usage_tree *tree, size_t index)
{
	struct seat *seats = tree->seats.items;

	if (index)
		settle(tree, (index - 1) / 2);
	if (index == tree->seats.count || !seats[index].owed.usage.is_measured)
		return;
	if (seats[index].member)
		usage_sum__add(seats[index].member, &seats[index].owed);
	for (size_t child = 2 * index + 1; child <= 2 * index + 2; child++)
		if (child < tree->seats.count)
			usage_sum__add(&seats[child].owed, &seats[index].owed);
	seats[index].owed = (struct usage_sum){ 0 };
}

int usage_tree__join(struct usage_tree *tree, struct usage_sum *sum, size_t *seat)
{
	*seat = tree->vacant.count ? *vector__last(&tree->vacant) : tree->seats.count;
	settle(tree, *seat);
	if (tree->vacant.count)
		tree->vacant.count--;
	else if (vector__append(&tree->seats, (struct seat){ 0 }))
		return -ENOMEM;
	tree->seats.items[*seat].member = sum;
	tree->members++;
	return 0;
}

void usage_tree__leave(struct usage_tree *tree, size_t seat)
{
	settle(tree, seat);
	tree->seats.items[seat].member = NULL;
	tree->members--;
	/* A failure is harmless: the seat is just never used again. */
	vector__append(&tree->vacant, seat);
}

void usage_tree__add(struct usage_tree *tree, const struct metrics *metrics)
{
	if (tree->members)
		usage_sum__add_reading(&tree->seats.items[0].owed, metrics, 1);
}

void usage_tree__free(struct usage_tree *tree)
{
	vector__free(&tree->seats);
	vector__free(&tree->vacant);
}
