/* Who is stuck behind whom. */
#pragma once

#include "analysis/host_analysis.h"

/* Lists the threads that are still waiting. Call it before their waits are counted. */
void holders__finish(struct host_analysis *analysis);

/* A deadlock may not last to the end, so its ring is looked for as its first thread goes. */
void holders__note_leaving(struct host_analysis *analysis, const struct live_thread *live,
			   const struct wait *wait, enum deadlock_ending ending);
