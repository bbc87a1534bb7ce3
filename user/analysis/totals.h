/* Sums of phases: over the stretches of one name, and over the hosts. */
#pragma once

#include "analysis/report.h"

void totals__add_stretch(struct phase_total *total, const struct phase_row *stretch);

/* Fills the report's `whole` and `phase_totals` from its hosts. Gives 0 or -ENOMEM. */
int totals__finish(struct report *report);
