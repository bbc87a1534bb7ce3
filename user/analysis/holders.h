/* Who is stuck behind whom. */
#pragma once

#include "analysis/host_analysis.h"

/* Lists the threads that are still waiting. Call it before their waits are counted. */
void holders__finish(struct host_analysis *analysis);

/* A deadlock is mostly ended by killing it, so its ring is looked for as its first thread dies. */
void holders__note_kill(struct host_analysis *analysis, const struct live_thread *live,
			const struct wait *wait);
