/* A join is named after the thread that it waits for, which may have been renamed since. */
#pragma once

#include "model/state.h"

/* The wait's resource, or for a join a copy in `space` that has the thread's present name. */
static inline const struct resource *joins__renamed(const struct state *state, uint16_t host,
						    const struct blocking *blocking,
						    union resource_space *space)
{
	const struct live_thread *joined;

	if (!resource__is(blocking->resource, RESOURCE_JOIN))
		return blocking->resource;
	joined = state__thread(state, host, blocking->holder_tid);
	if (!joined || !joined->is_described)
		return blocking->resource;
	return resource__make(space, (struct resource){ .kind = RESOURCE_JOIN }, joined->info.name);
}
