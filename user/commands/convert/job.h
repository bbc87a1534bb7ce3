/* The work of convert and merge: from the inputs' names to a finished file. */
#pragma once

#include "formats/output_name.h"
#include "timeline/cut.h"

struct export_job {
	struct input_vector inputs;
	const char *output;
	struct cut cut;
	struct additions additions;
	bool has_compression;
	struct compression compression;
	bool blocked_stacks;
};

/* Chooses the format by the output's name. An earlier file gives way only to a finished one. */
int export_job__run(const struct export_job *job);

/* The same for inputs that are open already. */
int export_job__write(const struct export_job *job, struct timeline *timeline);
