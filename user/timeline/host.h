/* What the plan knows of one host. */
#pragma once

#include "model/task_index.h"
#include "timeline/piece.h"

struct host {
	const struct piece *first_piece; /* NULL if there is no recording */
	struct clock_offsets clocks;	 /* to the timeline */
	uint32_t recordings;
	uint16_t machine; /* the first host with its boot id */
	/* From a pass over its recordings, if one was needed. */
	int64_t first_ts, last_ts;
	struct task_index tasks;
};
