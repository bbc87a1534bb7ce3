/* Writes a trace again, with the critical path as tracks of its own. */
#pragma once

#include "analysis/path/explanation.h"
#include "timeline/timeline.h"

/* `timeline` is what the explanation was made from. */
int path_track__write(const char *output, struct timeline *timeline,
		      const struct explanation *explanation);
