/* A probe stays with its file, so a new file at the same path runs unprobed. This tells of that. */
#pragma once

#include "live/probes/plan.h"

/* A zeroed struct is empty. */
struct replacements {
	VECTOR(struct watched_file) files;
};

/* The plan must outlive `replacements`. */
int replacements__watch(struct replacements *replacements, const struct probe_plan *plan);

/* Warns once of each file that has been replaced or rewritten, and counts it for the trace. */
void replacements__check(struct replacements *replacements);

void replacements__free(struct replacements *replacements);
