#include "formats/spool/trace.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "formats/spool/pairing.h"

#define MAX_NODE_TEXT 256
#define NODE_KIND_LIMIT 8

struct app_trace *app_trace__create(const char *path)
{
	struct app_trace *trace = calloc(1, sizeof(*trace));

	if (trace)
		*trace = (struct app_trace){ .path = path,
					     .first_ts = INT64_MAX,
					     .last_ts = INT64_MIN };
	return trace;
}

void app_trace__destroy(struct app_trace *trace)
{
	if (!trace)
		return;
	vector__free(&trace->nodes);
	idmap__clear(&trace->node_numbers, NULL);
	arena__free(&trace->texts);
	sorter__free(&trace->unpaired);
	sorter__free(&trace->items);
	flows__free(&trace->links);
	free(trace);
}

const char *app_trace__keep_text(struct app_trace *trace, const char *text)
{
	char clean[MAX_NODE_TEXT];
	const char *copy;

	text__clean_into(clean, sizeof(clean), text);
	copy = arena__strdup(&trace->texts, clean);
	if (!copy && !trace->error)
		trace->error = log__out_of_memory();
	return copy ? copy : "";
}

/* It covers the whole key, although the node may keep only the start of that as its name. */
static uint64_t hash_node(uint32_t parent, enum app_node_kind kind, const char *key)
{
	uint64_t hash = hash__bytes(key, strlen(key));

	hash = hash * MAX_APP_NODES + parent;
	return hash * NODE_KIND_LIMIT + kind;
}

uint32_t app_trace__node(struct app_trace *trace, uint32_t parent, enum app_node_kind kind,
			 const char *key)
{
	uint64_t hash = hash_node(parent, kind, key);
	uint32_t number = (uint32_t)(uintptr_t)idmap__get(&trace->node_numbers, hash);
	struct app_node node = { .parent = parent, .kind = kind };

	if (number || trace->error)
		return number;
	if (app_trace__node_count(trace) == MAX_APP_NODES) {
		trace->error = log__fail(E2BIG, "%s has more than %s tracks, which is the limit",
					 trace->path, units__count(MAX_APP_NODES).text);
		return 0;
	}
	node.name = app_trace__keep_text(trace, key);
	node.unit = kind == NODE_COUNTER ? "" : NULL;
	number = app_trace__node_count(trace) + 1;
	if (vector__append(&trace->nodes, node) ||
	    idmap__put(&trace->node_numbers, hash, (void *)(uintptr_t)number))
		trace->error = log__out_of_memory();
	return trace->error ? 0 : number;
}

void app_trace__name(struct app_trace *trace, uint32_t number, const char *name)
{
	struct app_node *node = number ? app_trace__at(trace, number) : NULL;

	if (!node || !name || !*name)
		return;
	if (strncmp(node->name, name, MAX_NODE_TEXT - 4) != 0)
		node->name = app_trace__keep_text(trace, name);
	node->is_named = true;
}

void app_trace__skip(struct app_trace *trace, const char *what)
{
	skips__add(trace->skips, what);
}

static bool is_in_range(int64_t ts)
{
	return ts > -MAX_APP_TIME_NS && ts < MAX_APP_TIME_NS;
}

/* An async instant counts too: it can cut off its operation's slices that outlast their parent. */
static bool affects_pairing(const struct app_trace *trace, const struct app_item *item)
{
	if (item->kind == ITEM_POINT)
		return item->key && app_trace__at(trace, item->node)->kind == NODE_FLAT;
	return item->kind == ITEM_BEGIN || item->kind == ITEM_END;
}

void app_trace__add(struct app_trace *trace, struct app_item item)
{
	char name[MAX_APP_TEXT], category[MAX_NODE_TEXT];
	bool has_end = item.kind <= ITEM_POINT && item.end != APP_NEVER_ENDS;

	if (trace->error)
		return;
	if (!is_in_range(item.ts) || (has_end && !is_in_range(item.end))) {
		app_trace__skip(trace, "events with a time out of range");
		return;
	}
	text__clean_into(name, sizeof(name), item.event.name ? item.event.name : "");
	text__clean_into(category, sizeof(category),
			 item.event.category ? item.event.category : "");
	item.event.name = name;
	item.event.category = category;
	if (item.kind == ITEM_SETUP) {
		trace->error = items__store(&trace->items, &item);
		return;
	}
	trace->item_count++;
	item.serial = item.serial ? item.serial : trace->item_count;
	trace->has_flow_steps |= item.kind >= ITEM_FLOW_START;
	trace->first_ts = MIN(trace->first_ts, has_end ? MIN(item.ts, item.end) : item.ts);
	trace->last_ts = MAX(trace->last_ts, has_end ? MAX(item.ts, item.end) : item.ts);
	if (item.node && item.kind <= ITEM_POINT) {
		struct app_node *node = app_trace__at(trace, item.node);

		node->last_start = MAX(node->last_start, item.ts);
	}
	trace->error = items__store(
		affects_pairing(trace, &item) ? &trace->unpaired : &trace->items, &item);
}

int app_trace__finish(struct app_trace *trace)
{
	if (!trace->error)
		trace->error = pairing__run(&trace->unpaired, &trace->items, &trace->nodes,
					    trace->skips, trace->path);
	sorter__free(&trace->unpaired);
	if (!trace->error && trace->has_flow_steps)
		trace->error =
			flows__bind(&trace->links, &trace->items, &trace->nodes, trace->skips);
	/* This sorts them, which frees their memory for the next input. */
	if (!trace->error)
		trace->error = sorter__rewind(&trace->items);
	return trace->error;
}

uint64_t app_trace__left_out(const struct app_trace *trace)
{
	uint64_t count = trace->is_torn ? 1 : 0;

	for (size_t i = 0; i < MAX_SKIP_REASONS; i++)
		count += trace->skips[i].count;
	return count;
}
