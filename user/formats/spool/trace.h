/*
 * Another program's trace, between its importer and the timeline. Items are added in any order
 * and wait in a temporary file, so memory follows the number of tracks and flows.
 */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/sorter.h"
#include "model/event.h"

#define MAX_APP_NODES 1000000
#define MAX_APP_LINKS 4000000
/* Times are within this of zero. */
#define MAX_APP_TIME_NS ((int64_t)MAX_TIME_NS / 2)
#define APP_NEVER_ENDS INT64_MAX

enum app_clock {
	APP_CLOCK_UNKNOWN,
	APP_CLOCK_BOOTTIME,
	APP_CLOCK_MONOTONIC,
	APP_CLOCK_REALTIME,
	APP_CLOCK_START, /* its first event is the start of the recording */
	APP_CLOCKS,
};

enum app_node_kind {
	NODE_PROCESS,
	NODE_THREAD,
	NODE_GROUP,
	NODE_FLAT, /* its slices nest only if they share a key */
	NODE_COUNTER,
};

/* A place for items. It becomes a track, or several if its slices overlap. */
struct app_node {
	uint32_t parent;
	uint8_t kind;
	bool is_named; /* by the trace, rather than after its id */
	const char *name, *unit;
	uint32_t claimed_id; /* a pid or tid that could be real, or 0 */
	uint32_t bound_id;   /* what that is on the timeline, or 0 */
	uint32_t twin;	     /* a GPU's stream with this thread's ids, which its flows may mean */
	int64_t last_start;  /* of its whole slices and its points */
};

enum app_item_kind {
	ITEM_SLICE,
	ITEM_PHASE,
	ITEM_POINT, /* `event` is given as it is */
	ITEM_SETUP, /* a packet with no time, which precedes all else */
	ITEM_BEGIN, /* paired with an end of the same key */
	ITEM_END,
	ITEM_FLOW_START, /* joined to the other steps of the same key */
	ITEM_FLOW_STEP,
	ITEM_FLOW_END,
	ITEM_FLOW_END_AT_NEXT,
};

struct app_item {
	uint8_t kind;
	uint32_t node;
	int64_t ts, end; /* a point is placed at `ts` and stamped at `end` */
	uint64_t key;
	uint64_t serial; /* its place in the file, from 1; if 0, the order in which it is added */
	struct app_event event;
};

#define MAX_SKIP_REASONS 48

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
	struct buffer nodes;  /* a node's number is its index plus one */
	struct idmap node_numbers;
	struct arena texts;
	struct sorter unpaired, items;
	bool has_flow_steps;
	struct idmap flows; /* a buffer of ids, by the serial number of the slice */
	uint64_t link_count;
	struct app_skip {
		const char *what;
		uint64_t count;
	} skips[MAX_SKIP_REASONS];
	int error; /* the first, which is printed; later additions do nothing */
};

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
	return (uint32_t)BUFFER_COUNT(&trace->nodes, struct app_node);
}

static inline struct app_node *app_trace__at(const struct app_trace *trace, uint32_t node)
{
	return &BUFFER_ITEMS(&trace->nodes, struct app_node)[node - 1];
}
