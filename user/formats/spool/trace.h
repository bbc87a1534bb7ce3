/*
 * Another program's trace, between its importer and the timeline. Items are added in any order
 * and wait in a temporary file, so memory follows the number of tracks and flows.
 */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/sorter.h"
#include "formats/spool/flows.h"
#include "formats/spool/items.h"
#include "formats/spool/nodes.h"
#include "formats/spool/skips.h"
#include "model/event.h"

#define MAX_APP_NODES 1000000
/* Times are within this of zero. */
#define MAX_APP_TIME_NS ((int64_t)MAX_TIME_NS / 2)

enum app_clock {
	APP_CLOCK_UNKNOWN,
	APP_CLOCK_BOOTTIME,
	APP_CLOCK_MONOTONIC,
	APP_CLOCK_REALTIME,
	APP_CLOCK_START, /* its first event is the start of the recording */
	APP_CLOCKS,
};

struct app_trace {
	const char *path;
	const char *format;
	enum app_clock clock; /* if the format says */
	int64_t base_ns;      /* to be added to every time */
	int64_t first_ts, last_ts;
	uint64_t item_count; /* that have a time */
	bool is_torn;
	const char *caveat;   /* a warning, which follows its path */
	uint64_t bad_strings; /* that are not UTF-8 */
	struct app_nodes nodes;
	struct idmap node_numbers;
	struct arena texts;
	struct sorter unpaired, items;
	bool has_flow_steps;
	struct flow_links links;
	struct app_skip skips[MAX_SKIP_REASONS];
	int error; /* the first, which is printed; later additions do nothing */
};

/* It borrows `path`. NULL if out of memory. */
struct app_trace *app_trace__create(const char *path);
void app_trace__destroy(struct app_trace *trace);

/* Finds or makes the node of a kind that has this key and parent. Gives 0 after an error. */
uint32_t app_trace__node(struct app_trace *trace, uint32_t parent, enum app_node_kind kind,
			 const char *key);
void app_trace__name(struct app_trace *trace, uint32_t node, const char *name);
const char *app_trace__keep_text(struct app_trace *trace, const char *text);

/* Its name and category may be NULL or any bytes. */
void app_trace__add(struct app_trace *trace, struct app_item item);

/* Counts something that cannot be used. `what` is a constant, as in "ends with no begin". */
void app_trace__skip(struct app_trace *trace, const char *what);

/* Pairs begins with ends and flows with slices. */
int app_trace__finish(struct app_trace *trace);

/* Everything that was skipped, and one for the event at which a torn file stops. */
uint64_t app_trace__left_out(const struct app_trace *trace);

static inline uint32_t app_trace__node_count(const struct app_trace *trace)
{
	return (uint32_t)trace->nodes.count;
}

static inline struct app_node *app_trace__at(const struct app_trace *trace, uint32_t node)
{
	return app_nodes__at(&trace->nodes, node);
}
