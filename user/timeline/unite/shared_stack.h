/* The open slices of a thread or a lane, as the story has them and as each recording does. */
#pragma once

#include "base/vector.h"
#include "model/event.h"

struct shared_slice {
	const struct name *name;
	uint8_t kind;
	bool is_open;	       /* in the story */
	uint32_t tid, holders; /* the last holder frees it */
	uint64_t ts;
};

struct hold {
	uint32_t recording;
	struct shared_slice *slice;
};

struct deferred_mark {
	uint32_t recording;
	struct event *event;
};

/* A zeroed struct is empty. */
struct shared_stack {
	VECTOR(struct shared_slice *) open; /* as the story has them */
	VECTOR(struct hold) held;	    /* as each recording has them */
	VECTOR(struct deferred_mark) deferred;
	uint64_t last_change; /* when the story last began or ended one */
};
