/* The report's tallies: one for each name and kind, over all hosts. */
#pragma once

#include "analysis/host_analysis.h"

/* Finds the tally, or adds an empty one that the report owns. NULL if out of memory. */
struct tally *tallies__need(struct host_analysis *analysis, enum tally_kind kind,
			    const struct name *name);

/* Puts the largest of each kind first. */
void tallies__sort(struct report *report);
