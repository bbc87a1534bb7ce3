#include "analysis/path/summary.h"

#include <ctype.h>

#include "analysis/path/groups.h"
#include "base/hash.h"
#include "base/text.h"

/* Of the total. The first finding is kept whatever its size. */
#define NOTABLE_PERCENT 5

_Static_assert(MAX_CHAIN == MAX_HOPS, "a chain holds a route");

struct path_task path_task__of(struct graph *graph, uint32_t id)
{
	struct graph_thread thread = graph__thread(graph, id);
	struct path_task task = { thread.host, graph__process(graph, thread.process).is_kernel,
				  thread.pid,  thread.tid,
				  "",	       graph__label(graph, id) };

	memcpy(task.name, thread.name, sizeof(task.name));
	return task;
}

struct path_task path_task__of_waker(struct graph *graph, const struct waker_site *site,
				     uint16_t host)
{
	if (site->thread)
		return path_task__of(graph, site->thread);
	return (struct path_task){
		.host = host, .tid = site->tid, .name = "thread", .label = { "thread" }
	};
}

static const struct resource *keep_resource(struct path_summary *summary, struct graph *graph,
					    uint32_t id)
{
	union resource_space space;
	const struct resource *resource = graph__resource(graph, id, &space);
	const struct resource *copy =
		resource ? arena__copy(&summary->storage, resource, resource__size(resource))
			 : NULL;

	graph__check_memory(graph, resource && !copy);
	return copy;
}

/* The threads of a pool differ in a number at the end. */
static void drop_last_number(char *name)
{
	size_t length = strlen(name), stem = length;

	while (stem && isdigit((unsigned char)name[stem - 1]))
		stem--;
	if (stem && stem < length && strchr("-_/#: ", name[stem - 1]))
		snprintf(name + stem, length + 1 - stem, "*");
}

/* Inodes, addresses and a client's port are new in every run. */
static bool has_lasting_name(const struct resource *resource)
{
	return !strstr(resource->name, ":[") && !text__starts_with(resource->name, "0x") &&
	       !(resource->kind == RESOURCE_SOCKET && resource->brings_work);
}

static struct path_item item_of(struct graph *graph, const struct path_cause *cause)
{
	union resource_space space;
	const struct resource *resource = graph__resource(graph, cause->resource, &space);
	struct path_item item = { .part = cause->part,
				  .kind = resource ? resource->kind : RESOURCE_KINDS };

	text__clean_into(item.thread, sizeof(item.thread),
			 cause->thread || !cause->program ? graph__thread(graph, cause->thread).name
							  : cause->program->text);
	drop_last_number(item.thread);
	if (resource && has_lasting_name(resource))
		text__keep_end(item.resource, sizeof(item.resource), resource->name);
	item.key = hash__mix(hash__mix(item.part * 256ULL + item.kind, item.thread), item.resource);
	return item;
}

static uint64_t thread_key_of(struct graph *graph, const struct path_cause *cause)
{
	union resource_space space;
	const struct resource *resource = graph__resource(graph, cause->resource, &space);
	uint64_t words[] = { cause->thread, cause->part, resource ? resource->key : 0 };

	return hash__words(words, ARRAY_SIZE(words));
}

/* Ever coarser. */
enum grouping {
	BY_THREAD,
	BY_ITEM,
	BY_PROGRAM,
	GROUPINGS,
};

static void group_cause(struct graph *graph, struct cause_groups groups[GROUPINGS],
			const struct path_cause *cause)
{
	uint64_t program = cause->program ? cause->program->id + 1ULL : 0;
	uint64_t keys[GROUPINGS] = { thread_key_of(graph, cause), item_of(graph, cause).key,
				     program * PARTS + cause->part };
	bool is_new_thread = false;

	for (int by = cause->is_folded ? BY_ITEM : BY_THREAD; by < GROUPINGS; by++) {
		struct cause_group *group = cause_groups__add(&groups[by], graph, keys[by], cause);

		if (!group)
			return;
		is_new_thread |= by == BY_THREAD && !group->member_count;
		group->member_count += is_new_thread;
		group->held_ns += cause->lock ? cause->ns : 0;
	}
}

static void note_span(struct path_finding *finding, struct longest_span span)
{
	if (span.ns >= finding->ns / 100 * FILLING_PERCENT) {
		finding->span = span.name;
		finding->span_ns = span.ns;
	}
}

static void add_finding(struct path_summary *summary, const struct path_tally *tally,
			const struct cause_group *group)
{
	const struct path_cause *cause = group->heaviest, *behind = group->heaviest_with_other;
	const struct leading_function *function = path_tally__function(tally, cause);
	struct path_finding *finding = &summary->findings[summary->finding_count++];
	struct graph *graph = tally->survey->graph;

	*finding = (struct path_finding){
		.task = path_task__of(graph, cause->thread),
		.thread_count = group->has_folded ? 0 : group->member_count,
		.part = cause->part,
		.has_timed_out = cause->has_timed_out,
		.was_busy = path_tally__queued_ns(tally, cause->thread) > cause->ns / 2,
		.resource = keep_resource(summary, graph, cause->resource),
		.ns = group->ns,
	};
	if (group->has_folded) {
		finding->task = (struct path_task){ 0 };
		text__clean_into(finding->task.name, THREAD_NAME_SIZE,
				 cause->program ? cause->program->text : "");
		return;
	}
	note_span(finding, graph__thread(graph, cause->thread).longest_span);
	if (group->held_ns > group->ns / 2)
		finding->lock = keep_resource(summary, graph, group->heaviest_with_lock->lock);
	if (function && function->ns > cause->ns / 3) {
		finding->frame = function->frame;
		finding->function_percent =
			100.0 * (double)function->ns / (double)MAX(cause->ns, 1);
	}
	if (!behind)
		return;
	finding->is_behind_untraced = behind->other == UNTRACED_THREAD;
	finding->other_is_main = behind->ns > group->ns / 2;
	if (!finding->is_behind_untraced)
		finding->other = path_task__of(graph, behind->other);
}

static void add_chain(struct path_summary *summary, struct path_survey *survey,
		      const struct path_route *route)
{
	struct graph *graph = survey->graph;

	for (const struct path_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
		struct path_link *link = &summary->chain[summary->link_count++];
		struct turn turn = graph__turn(graph, hop->turn);
		struct waker_site site = waker_site__of(survey, &turn);

		*link = (struct path_link){ .task = path_task__of(graph, hop->thread),
					    .resource =
						    keep_resource(summary, graph, hop->resource),
					    .part = hop->part,
					    .is_birth = hop->rule == RULE_BIRTH,
					    .follows_others = hop->follows_others,
					    .waker_frame = site.frame };
		link->waker = path_task__of_waker(graph, &site, link->task.host);
	}
}

/* Where no one thread stands out, as in a build or a convoy, their kind may. */
static const struct cause_groups *choose_grouping(const struct cause_groups groups[GROUPINGS])
{
	const struct cause_groups *shown = &groups[BY_THREAD];

	for (int by = BY_ITEM; by < GROUPINGS; by++) {
		const struct cause_group *largest = groups[by].rows.items;

		if (!largest || (by == BY_PROGRAM && !largest->has_folded))
			break;
		if (!shown->rows.count || largest->ns / 2 > shown->rows.items->ns)
			shown = &groups[by];
	}
	return shown;
}

void path_summary__fill(struct path_summary *summary, const struct path_tally *tally)
{
	struct cause_groups groups[GROUPINGS] = { 0 };
	const struct cause_groups *items = &groups[BY_ITEM], *shown;
	struct graph *graph = tally->survey->graph;
	const struct path_cause *cause;

	summary->count = tally->subject_count;
	summary->total_ns = tally->total_ns;
	summary->is_partial = tally->is_partial;
	summary->time = tally->time;
	idmap__for_each (&tally->causes, cause)
		group_cause(graph, groups, cause);
	for (int by = 0; by < GROUPINGS; by++)
		cause_groups__finish(&groups[by]);
	shown = choose_grouping(groups);
	vector__for_each (&shown->rows, group) {
		if (summary->finding_count == MAX_FINDINGS ||
		    (summary->finding_count && group->ns < tally->total_ns / 100 * NOTABLE_PERCENT))
			break;
		if (!summary->finding_count)
			add_chain(summary, tally->survey, &group->heaviest->route);
		add_finding(summary, tally, group);
	}
	summary->item_count = MIN(items->rows.count, MAX_PATH_ITEMS);
	for (size_t i = 0; i < summary->item_count; i++) {
		summary->items[i] = item_of(graph, items->rows.items[i].heaviest);
		summary->items[i].ns = items->rows.items[i].ns;
	}
	for (int by = 0; by < GROUPINGS; by++)
		cause_groups__free(&groups[by]);
}

uint64_t path_items__ns(const struct path_item *items, size_t count, uint64_t key)
{
	for (size_t i = 0; i < count; i++)
		if (items[i].key == key)
			return items[i].ns;
	return 0;
}

void path_summary__free(struct path_summary *summary)
{
	arena__free(&summary->storage);
}
