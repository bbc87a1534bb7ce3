/* Finds the files, recognises each, and imports those that weft did not write. */
#pragma once

#include "timeline/timeline.h"

/* `output` is left out of any folder, and may be NULL. */
int files__open_timeline(const struct input *inputs, size_t count, const char *output,
			 struct timeline **timeline);
