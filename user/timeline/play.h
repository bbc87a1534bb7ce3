/* Plays a plan: takes the oldest event of any input, and hands it to its host. */
#pragma once

#include "timeline/plan.h"

/* What a play learns of its inputs. */
struct play_findings {
	uint64_t damaged_chunks;
	uint64_t declared_end;
};

/* As timeline__play. */
int play__run(const struct plan *plan, struct state *state, struct sink sink,
	      struct play_findings *findings);
