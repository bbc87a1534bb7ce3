/* What the user is told during and after a recording. */
#pragma once

#include "commands/record/destination.h"
#include "live/totals.h"

struct progress_figures {
	uint64_t elapsed_ns;
	struct capture_totals totals;
	struct destination_sizes sizes;
};

/* A zeroed struct is ready. */
struct progress {
	bool warned_of_size;
};

/* Refreshes the status line on a terminal, and gives any warning that has become due. */
void progress__update(struct progress *progress, const struct progress_figures *figures);

void progress__summarise(struct progress *progress, const struct progress_figures *figures,
			 uint64_t ring_bytes);
