#pragma once

#include "live/probes/plan_types.h"

/*
 * Moves the probes on functions' first instructions to late entries, where there are any. It comes
 * after the last option, since a probe may not pass another.
 */
void plan_entries__move(struct probe_plan *plan);
