/* What is missing: stretches of time in which a CPU's records were lost, and omissions. */
#pragma once

#include "live/stitch/types.h"

void gaps__begin(struct stitcher *stitcher, uint32_t cpu);
void gaps__end(struct stitcher *stitcher, uint32_t cpu, const struct record_gap_end *record);
void gaps__report_unplaced(struct stitcher *stitcher);
void gaps__report_omissions(struct stitcher *stitcher);
