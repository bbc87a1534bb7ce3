/* Finds the slice that each step of a flow is in, and gives each linked pair an id. */
#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "formats/spool/items.h"

#define FIRST_ID_BYTES 16

struct slice {
	int64_t start, end;
	uint64_t serial;
};

struct node_state {
	struct buffer open;    /* of struct slice */
	struct buffer waiting; /* the serial numbers of slices whose flows end at the next one */
};

struct chain {
	uint64_t last_serial;
	bool has_linked;
};

struct binder {
	struct app_trace *trace;
	struct node_state *nodes;
	struct idmap chains;
};

int flows__join(struct app_trace *trace, struct app_event *event, struct bytes more,
		uint16_t ending, struct buffer *room)
{
	size_t going_on = more.size - ending * sizeof(uint64_t);

	if (!more.size)
		return 0;
	if (event->flows.size + more.size > MAX_APP_FLOWS * sizeof(uint64_t)) {
		app_trace__skip(trace, "flows past the limit for one slice");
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

static int attach(struct app_trace *trace, uint64_t serial, uint64_t id)
{
	struct buffer *ids = idmap__get(&trace->flows, serial);

	if (!ids)
		ids = idmap__put_new(&trace->flows, serial, sizeof(*ids));
	if (ids && BUFFER_COUNT(ids, uint64_t) == MAX_APP_FLOWS) {
		app_trace__skip(trace, "flows past the limit for one slice");
		return 0;
	}
	/* Most slices have one, and a buffer would start with room for dozens. */
	if (ids && !ids->data && (ids->data = malloc(FIRST_ID_BYTES)))
		ids->capacity = FIRST_ID_BYTES;
	return !ids || buffer__append(ids, &id, sizeof(id)) ? log__out_of_memory() : 0;
}

static int link_slices(struct app_trace *trace, uint64_t from, uint64_t to)
{
	int error;

	if (from == to)
		return 0;
	if (trace->link_count == MAX_APP_LINKS) {
		app_trace__skip(trace, "flows past the limit");
		return 0;
	}
	error = attach(trace, from, ++trace->link_count);
	return error ? error : attach(trace, to, trace->link_count);
}

static const struct slice *innermost(struct node_state *node, int64_t ts)
{
	for (; node->open.size; node->open.size -= sizeof(struct slice)) {
		const struct slice *top = (struct slice *)(node->open.data + node->open.size) - 1;

		if (top->end >= ts)
			return top;
	}
	return NULL;
}

static int on_slice(struct binder *binder, const struct app_item *item)
{
	struct node_state *node = &binder->nodes[item->node];
	struct slice slice = { item->ts, item->end, item->serial };
	int error = 0;

	for (size_t i = 0; i < BUFFER_COUNT(&node->waiting, uint64_t) && !error; i++)
		error = link_slices(binder->trace, BUFFER_ITEMS(&node->waiting, uint64_t)[i],
				    item->serial);
	node->waiting.size = 0;
	/* What ends no later than this slice can never be the innermost again. */
	innermost(node, item->end);
	return buffer__append(&node->open, &slice, sizeof(slice)) ? log__out_of_memory() : error;
}

static void drop_chain(struct binder *binder, struct chain *chain)
{
	if (chain && !chain->has_linked)
		app_trace__skip(binder->trace, "flow starts with no end");
	free(chain);
}

static int start_chain(struct binder *binder, uint64_t key, const struct slice *slice)
{
	struct chain *chain;

	drop_chain(binder, idmap__remove(&binder->chains, key));
	if (binder->chains.count == MAX_APP_LINKS) {
		app_trace__skip(binder->trace, "flows past the limit");
		return 0;
	}
	chain = idmap__put_new(&binder->chains, key, sizeof(*chain));
	if (chain)
		chain->last_serial = slice->serial;
	return chain ? 0 : log__out_of_memory();
}

/* A flow enters a stream where a kernel starts. */
static struct node_state *node_of_step(struct binder *binder, const struct app_item *step)
{
	uint32_t twin = app_trace__at(binder->trace, step->node)->twin;
	struct node_state *thread = &binder->nodes[step->node], *stream = &binder->nodes[twin];
	const struct slice *kernel = twin ? innermost(stream, step->ts) : NULL;

	return kernel && (kernel->start == step->ts || !innermost(thread, step->ts)) ? stream
										     : thread;
}

static int on_step(struct binder *binder, const struct app_item *item)
{
	struct node_state *node = node_of_step(binder, item);
	const struct slice *slice = innermost(node, item->ts);
	struct chain *chain = idmap__get(&binder->chains, item->key);
	bool waits = item->kind == ITEM_FLOW_END_AT_NEXT && (!slice || slice->start < item->ts);
	int error;

	if (!chain && item->kind != ITEM_FLOW_START) {
		app_trace__skip(binder->trace, "flow ends with no start");
		return 0;
	}
	if (!slice && !waits) {
		app_trace__skip(binder->trace, "flow events outside any slice");
		return 0;
	}
	if (item->kind == ITEM_FLOW_START)
		return start_chain(binder, item->key, slice);
	if (waits)
		error = buffer__append(&node->waiting, &chain->last_serial, sizeof(uint64_t))
				? log__out_of_memory()
				: 0;
	else
		error = link_slices(binder->trace, chain->last_serial, slice->serial);
	if (item->kind == ITEM_FLOW_STEP)
		*chain = (struct chain){ slice->serial, true };
	else
		free(idmap__remove(&binder->chains, item->key));
	return error;
}

void flows__bind(struct app_trace *trace)
{
	uint32_t count = app_trace__node_count(trace) + 1;
	AUTO_FREE struct node_state *nodes = calloc(count, sizeof(*nodes));
	struct binder binder = { trace, nodes, { 0 } };
	int error = nodes ? sorter__rewind(&trace->items) : log__out_of_memory();
	struct app_item item;
	struct chain *chain;

	while (!error && (error = items__next(&trace->items, &item)) > 0)
		error = item.kind == ITEM_SLICE	       ? on_slice(&binder, &item)
			: item.kind >= ITEM_FLOW_START ? on_step(&binder, &item)
						       : 0;
	idmap__for_each (&binder.chains, chain)
		drop_chain(&binder, chain);
	idmap__clear(&binder.chains, NULL);
	for (uint32_t i = 0; nodes && i < count; i++) {
		for (size_t j = 0; j < BUFFER_COUNT(&nodes[i].waiting, uint64_t); j++)
			app_trace__skip(trace, "flow events outside any slice");
		buffer__free(&nodes[i].open);
		buffer__free(&nodes[i].waiting);
	}
	trace->error = error;
}
