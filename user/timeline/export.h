/* Writes inputs out as one trace: the work of convert and merge. */
#pragma once

#include "formats/format.h"
#include "formats/output_name.h"
#include "timeline/cut.h"

struct export_job {
	struct buffer inputs; /* of struct input */
	const char *output;
	struct cut cut;
	bool has_compression;
	struct compression compression;
	bool blocked_stacks;
};

/* Chooses the format by the output's name. An earlier file gives way only to a finished one. */
int export__run(const struct export_job *job);

/* Gives the number of events written. */
int export__write(struct timeline *timeline, const struct cut *cut,
		  const struct export_format *format, const struct export_target *target,
		  uint64_t *event_count);
