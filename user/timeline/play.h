/* Plays a plan: takes the oldest event of any input, and hands it to its host. */
#pragma once

#include "timeline/plan.h"

/* As timeline__play. It also counts the damaged chunks that it left out. */
int play__run(const struct plan *plan, struct state *state, struct sink sink,
	      uint64_t *damaged_chunks);
