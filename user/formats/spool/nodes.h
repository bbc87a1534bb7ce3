/* The processes, threads and tracks of another program's trace. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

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

DEFINE_VECTOR(app_nodes, struct app_node);

/* A node's number is its index plus one, so that 0 means none. */
static inline struct app_node *app_nodes__at(const struct app_nodes *nodes, uint32_t number)
{
	return &nodes->items[number - 1];
}
