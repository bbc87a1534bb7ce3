/* Puts one host's kernel events into drafts. A zeroed struct is ready. */
#pragma once

#include "formats/perfetto/write/draft.h"

struct drafted_cpu {
	uint64_t last_ts[COMPACT_KINDS];
	uint32_t draft; /* the number of the last that has a bundle of this CPU */
	uint32_t running_tid;
	uint16_t bundle;
	bool is_primed;
};

struct bundle_drafts {
	VECTOR(struct drafted_cpu) cpus;
};

/*
 * `name` is that of the thread that the event brings in: switched
 * to, woken, born or ended. `resource` is the place of the event's in the chunk's table.
 */
int bundle_drafts__add(struct bundle_drafts *bundles, struct draft *draft,
		       const struct event *event, const char name[THREAD_NAME_SIZE],
		       struct name_memo *memo, uint32_t resource);

void bundle_drafts__free(struct bundle_drafts *bundles);
