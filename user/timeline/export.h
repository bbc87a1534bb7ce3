/* Writes a timeline, or a cut of it, in one of the formats. */
#pragma once

#include "formats/format.h"
#include "timeline/cut.h"

/* Gives the number of events written. */
int export__write(struct timeline *timeline, const struct cut *cut,
		  const struct export_format *format, const struct export_target *target,
		  uint64_t *event_count);
