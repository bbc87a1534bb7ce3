/* Finds the processes that are not traced, but would pay for the probes. */
#pragma once

#include "live/probes/locate.h"
#include "live/probes/plan_types.h"

/* A probe on a file traps every process that maps it, traced or not. */
void probe_plan__warn_of_bystanders(const struct probe_plan *plan,
				    const struct probe_targets *targets);
