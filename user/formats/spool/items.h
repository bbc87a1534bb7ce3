/* The events of another program's trace, and how they wait in a sorter. */
#pragma once

#include "base/sorter.h"
#include "model/event.h"

#define APP_NEVER_ENDS INT64_MAX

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

/* Begins and ends are kept in the order of time, then of the file. Slices come outermost first. */
int items__store(struct sorter *sorter, const struct app_item *item);

/* Returns 1 with an item whose pointers last until the next call, or 0 at the end. */
int items__next(struct sorter *sorter, struct app_item *item);
