/* Turns -f and --usdt into the places to probe, before anything runs. */
#pragma once

#include "live/probes/locate.h"
#include "live/probes/plan_types.h"
#include "live/probes/spec.h"

/* An empty plan, which will own the files that it opens. `names` must outlive it. */
struct probe_plan probe_plan__create(struct names *names, bool samples_stacks);

/* Prints why, if it cannot be done. */
int probe_plan__add(struct probe_plan *plan, const struct probe_spec *spec,
		    const struct probe_targets *targets);

/* Settles where each entry is probed, and ends the reading of the files. */
void probe_plan__finish(struct probe_plan *plan);

void probe_plan__free(struct probe_plan *plan);
