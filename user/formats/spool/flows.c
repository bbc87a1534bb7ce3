#include "formats/spool/flows.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "formats/spool/items.h"

#define FIRST_ID_CAPACITY 2

struct slice {
	int64_t start, end;
	uint64_t serial;
};

struct node_slices {
	VECTOR(struct slice) open;
	struct u64_vector
		waiting; /* the serial numbers of slices whose flows end at the next one */
};

struct chain {
	uint64_t last_serial;
	bool has_linked;
};

struct binder {
	struct flow_links *links;
	const struct app_nodes *nodes;
	struct app_skip *skips;
	struct node_slices *slices; /* by node */
	struct idmap chains;
};

int flows__join(struct app_event *event, struct bytes more, uint16_t ending, struct buffer *room,
		struct app_skip *skips)
{
	size_t going_on = more.size - ending * sizeof(uint64_t);

	if (!more.size)
		return 0;
	if (event->flows.size + more.size > MAX_APP_FLOWS * sizeof(uint64_t)) {
		skips__add(skips, "flows past the limit for one slice");
		return 0;
	}
	if (buffer__append(room, more.data, going_on) ||
	    buffer__append(room, event->flows.data, event->flows.size) ||
	    buffer__append(room, more.data + going_on, more.size - going_on))
		return -ENOMEM;
	event->flows = bytes__of(room);
	event->ending_flows += ending;
	return 0;
}

static int attach(struct binder *binder, uint64_t serial, uint64_t id)
{
	struct u64_vector *ids = idmap__get(&binder->links->ids, serial);

	if (!ids)
		ids = idmap__put_new(&binder->links->ids, serial, sizeof(*ids));
	if (!ids)
		return log__out_of_memory();
	if (ids->count == MAX_APP_FLOWS) {
		skips__add(binder->skips, "flows past the limit for one slice");
		return 0;
	}
	/* There can be millions of these, most with one id, so they start smaller than usual. */
	if (!ids->items) {
		ids->items = malloc(FIRST_ID_CAPACITY * sizeof(*ids->items));
		ids->capacity = ids->items ? FIRST_ID_CAPACITY : 0;
	}
	return vector__append(ids, id) ? log__out_of_memory() : 0;
}

static int link_slices(struct binder *binder, uint64_t from, uint64_t to)
{
	uint64_t id;
	int error;

	if (from == to)
		return 0;
	if (binder->links->count == MAX_APP_LINKS) {
		skips__add(binder->skips, "flows past the limit");
		return 0;
	}
	id = ++binder->links->count;
	error = attach(binder, from, id);
	return error ? error : attach(binder, to, id);
}

/* Also drops the slices that ended before `ts`. */
static const struct slice *innermost(struct node_slices *node, int64_t ts)
{
	for (; node->open.count; node->open.count--) {
		const struct slice *top = vector__last(&node->open);

		if (top->end >= ts)
			return top;
	}
	return NULL;
}

static int on_slice(struct binder *binder, const struct app_item *item)
{
	struct node_slices *node = &binder->slices[item->node];
	struct slice slice = { item->ts, item->end, item->serial };
	int error = 0;

	for (size_t i = 0; i < node->waiting.count && !error; i++)
		error = link_slices(binder, node->waiting.items[i], item->serial);
	node->waiting.count = 0;
	/* What ends no later than this slice can never be the innermost again. */
	innermost(node, item->end);
	return vector__append(&node->open, slice) ? log__out_of_memory() : error;
}

static void drop_chain(struct binder *binder, struct chain *chain)
{
	if (chain && !chain->has_linked)
		skips__add(binder->skips, "flow starts with no end");
	free(chain);
}

static int start_chain(struct binder *binder, uint64_t key, const struct slice *slice)
{
	struct chain *chain;

	drop_chain(binder, idmap__remove(&binder->chains, key));
	if (binder->chains.count == MAX_APP_LINKS) {
		skips__add(binder->skips, "flows past the limit");
		return 0;
	}
	chain = idmap__put_new(&binder->chains, key, sizeof(*chain));
	if (chain)
		chain->last_serial = slice->serial;
	return chain ? 0 : log__out_of_memory();
}

/*
 * A thread and a GPU's stream can have the same ids. The step is the stream's if a kernel starts
 * just then, or if only the stream has a slice open.
 */
static struct node_slices *node_of_step(struct binder *binder, const struct app_item *step)
{
	uint32_t twin = app_nodes__at(binder->nodes, step->node)->twin;
	struct node_slices *thread = &binder->slices[step->node], *stream = &binder->slices[twin];
	const struct slice *kernel = twin ? innermost(stream, step->ts) : NULL;

	if (kernel && (kernel->start == step->ts || !innermost(thread, step->ts)))
		return stream;
	return thread;
}

static int on_step(struct binder *binder, const struct app_item *item)
{
	struct node_slices *node = node_of_step(binder, item);
	const struct slice *slice = innermost(node, item->ts);
	struct chain *chain = idmap__get(&binder->chains, item->key);
	bool waits = item->kind == ITEM_FLOW_END_AT_NEXT && (!slice || slice->start < item->ts);
	int error;

	if (!chain && item->kind != ITEM_FLOW_START) {
		skips__add(binder->skips, "flow ends with no start");
		return 0;
	}
	if (!slice && !waits) {
		skips__add(binder->skips, "flow events outside any slice");
		return 0;
	}
	if (item->kind == ITEM_FLOW_START)
		return start_chain(binder, item->key, slice);
	if (waits)
		error = vector__append(&node->waiting, chain->last_serial) ? log__out_of_memory()
									   : 0;
	else
		error = link_slices(binder, chain->last_serial, slice->serial);
	if (item->kind == ITEM_FLOW_STEP)
		*chain = (struct chain){ slice->serial, true };
	else
		free(idmap__remove(&binder->chains, item->key));
	return error;
}

static int on_item(struct binder *binder, const struct app_item *item)
{
	if (item->kind == ITEM_SLICE)
		return on_slice(binder, item);
	return item->kind >= ITEM_FLOW_START ? on_step(binder, item) : 0;
}

int flows__bind(struct flow_links *links, struct sorter *items, const struct app_nodes *nodes,
		struct app_skip *skips)
{
	size_t count = nodes->count + 1;
	AUTO_FREE struct node_slices *slices = calloc(count, sizeof(*slices));
	struct binder binder = { .links = links, .nodes = nodes, .skips = skips, .slices = slices };
	int error = slices ? sorter__rewind(items) : log__out_of_memory();
	struct app_item item;
	struct chain *chain;

	while (!error && (error = items__next(items, &item)) > 0)
		error = on_item(&binder, &item);
	idmap__for_each (&binder.chains, chain)
		drop_chain(&binder, chain);
	idmap__clear(&binder.chains, NULL);
	for (size_t i = 0; slices && i < count; i++) {
		for (size_t j = 0; j < slices[i].waiting.count; j++)
			skips__add(skips, "flow events outside any slice");
		vector__free(&slices[i].open);
		vector__free(&slices[i].waiting);
	}
	return error;
}

struct bytes flows__of_slice(const struct flow_links *links, uint64_t serial)
{
	const struct u64_vector *ids = idmap__get(&links->ids, serial);

	if (!ids)
		return (struct bytes){ 0 };
	return (struct bytes){ (const uint8_t *)ids->items, ids->count * sizeof(*ids->items) };
}

static void free_ids(void *entry)
{
	struct u64_vector *ids = entry;

	vector__free(ids);
	free(ids);
}

void flows__free(struct flow_links *links)
{
	idmap__clear(&links->ids, free_ids);
}
