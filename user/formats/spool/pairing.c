#include "formats/spool/pairing.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "formats/spool/flows.h"
#include "formats/spool/items.h"

/* An end looks this far down for the begin of its name. */
#define MAX_SEARCH 1024
#define MAX_OPEN_BYTES (256 * MIB)

struct open_item {
	struct open_item *below;
	size_t size;
	int64_t outer_end; /* of a slice around it that has ended, or APP_NEVER_ENDS */
	struct app_item item;
	uint8_t texts[];
};

struct pairing {
	struct sorter *slices;
	const struct app_nodes *nodes;
	struct app_skip *skips;
	const char *path;
	struct idmap open;
	size_t open_bytes;
};

static void move_to(uint8_t **room, struct bytes *bytes)
{
	bytes->data = memcpy(*room, bytes->data, bytes->size);
	*room += bytes->size;
}

static int open_item(struct pairing *pairing, const struct app_item *item)
{
	const struct app_event *event = &item->event;
	size_t name_size = strlen(event->name) + 1, category_size = strlen(event->category) + 1;
	size_t size = sizeof(struct open_item) + name_size + category_size + event->args.size +
		      event->flows.size + event->native.size;
	struct open_item *below = idmap__get(&pairing->open, item->key), *open;
	struct app_event *copy;
	uint8_t *room;

	pairing->open_bytes += size;
	if (pairing->open_bytes > MAX_OPEN_BYTES)
		return log__fail(E2BIG,
				 "%s has over %llu MiB of slices open at once, which is the limit",
				 pairing->path, MAX_OPEN_BYTES / MIB);
	open = idmap__put_new(&pairing->open, item->key, size);
	if (!open)
		return log__out_of_memory();
	*open = (struct open_item){ .below = below,
				    .size = size,
				    .outer_end = below ? below->outer_end : APP_NEVER_ENDS,
				    .item = *item };
	copy = &open->item.event;
	copy->name = memcpy(open->texts, event->name, name_size);
	copy->category = memcpy(open->texts + name_size, event->category, category_size);
	room = open->texts + name_size + category_size;
	move_to(&room, &copy->args);
	move_to(&room, &copy->flows);
	move_to(&room, &copy->native);
	return 0;
}

/* As in Perfetto, an end that has a name or a category closes only a slice with the same. */
static bool matches(const struct app_event *begin, const struct app_event *end)
{
	if (*end->category && strcmp(end->category, begin->category) != 0)
		return false;
	return !*end->name || !*begin->name || strcmp(end->name, begin->name) == 0;
}

/* If several begins match and have the same time, the one written just before the end wins. */
static struct open_item **find_begin(struct open_item **link, const struct app_item *end)
{
	struct open_item **found = NULL;

	for (int depth = 0; *link && depth < MAX_SEARCH; link = &(*link)->below, depth++) {
		const struct app_item *begin = &(*link)->item;

		if (found && begin->ts != (*found)->item.ts)
			break;
		if (!matches(&begin->event, &end->event))
			continue;
		if (!found || begin->serial + 1 == end->serial)
			found = link;
	}
	return found;
}

/* Native fields name interned data, so they hold only on their own sequence. */
static bool can_join(const struct app_event *begin, const struct app_event *end)
{
	return (!end->native.size || end->sequence == begin->sequence) &&
	       begin->native.size + end->native.size <= MAX_APP_NATIVE_BYTES;
}

/* The slice gets all that its end carried. */
static int store_slice(struct pairing *pairing, struct app_item slice, const struct app_item *end)
{
	CLEANUP(buffer__free) struct buffer args = { 0 }, native = { 0 }, flows = { 0 };
	struct app_event *event = &slice.event, closing = end->event;
	struct app_arg arg;

	if (!can_join(event, &closing)) {
		skips__add(pairing->skips, "the details of some ends of slices");
		closing.native.size = 0;
	}
	if (buffer__append(&args, event->args.data, event->args.size) ||
	    buffer__append(&native, event->native.data, event->native.size) ||
	    buffer__append(&native, closing.native.data, closing.native.size) ||
	    flows__join(event, closing.flows, closing.ending_flows, &flows, pairing->skips))
		return log__out_of_memory();
	while (app_args__take(&closing.args, &arg))
		if (!app_args__add(&args, arg))
			skips__add(pairing->skips, "arguments past the limit");
	slice.kind = ITEM_SLICE;
	slice.end = end->ts;
	event->args = bytes__of(&args);
	event->native = bytes__of(&native);
	return items__store(pairing->slices, &slice);
}

static void set_top(struct pairing *pairing, uint64_t key, struct open_item *top)
{
	idmap__remove(&pairing->open, key);
	if (top)
		idmap__put(&pairing->open, key, top);
}

static int close_item(struct pairing *pairing, const struct app_item *end)
{
	struct open_item *top = idmap__get(&pairing->open, end->key);
	struct open_item **link = find_begin(&top, end);
	AUTO_FREE struct open_item *open = link ? *link : NULL;

	if (!open) {
		skips__add(pairing->skips, "ends with no begin");
		return 0;
	}
	for (struct open_item *inner = top; inner != open; inner = inner->below)
		inner->outer_end = end->ts;
	*link = open->below;
	pairing->open_bytes -= open->size;
	set_top(pairing, end->key, top);
	return store_slice(pairing, open->item, end);
}

/* As in Perfetto, a slice cannot outlast the one that it began in. */
static int store_cut(struct pairing *pairing, const struct open_item *open)
{
	skips__add(pairing->skips, "the rest of slices that outlast their parent");
	return store_slice(pairing, open->item, &(struct app_item){ .ts = open->outer_end });
}

static int cut_overdue(struct pairing *pairing, const struct app_item *next)
{
	struct open_item *top = idmap__get(&pairing->open, next->key);
	int error = 0;

	while (!error && top && top->outer_end < next->ts) {
		AUTO_FREE struct open_item *cut = top;

		top = cut->below;
		set_top(pairing, next->key, top);
		pairing->open_bytes -= cut->size;
		error = store_cut(pairing, cut);
	}
	return error;
}

static int take_edge(struct pairing *pairing, const struct app_item *edge)
{
	int error = cut_overdue(pairing, edge);

	if (error)
		return error;
	if (edge->kind == ITEM_POINT)
		return items__store(pairing->slices, edge);
	return edge->kind == ITEM_BEGIN ? open_item(pairing, edge) : close_item(pairing, edge);
}

/* Perfetto cuts one whose parent has ended only if its track goes on after that. */
static int store_unended(struct pairing *pairing, const struct open_item *open)
{
	const struct app_node *node = app_nodes__at(pairing->nodes, open->item.node);

	if (node->kind != NODE_FLAT && node->last_start > open->outer_end)
		return store_cut(pairing, open);
	return store_slice(pairing, open->item, &(struct app_item){ .ts = APP_NEVER_ENDS });
}

int pairing__run(struct sorter *edges, struct sorter *slices, const struct app_nodes *nodes,
		 struct app_skip *skips, const char *path)
{
	struct pairing pairing = { .slices = slices, .nodes = nodes, .skips = skips, .path = path };
	int error = sorter__rewind(edges);
	struct open_item *open;
	struct app_item item;

	while (!error && (error = items__next(edges, &item)) > 0)
		error = take_edge(&pairing, &item);
	idmap__for_each (&pairing.open, open) {
		for (struct open_item *below; open; open = below) {
			below = open->below;
			if (!error)
				error = store_unended(&pairing, open);
			free(open);
		}
	}
	idmap__clear(&pairing.open, NULL);
	return error;
}
