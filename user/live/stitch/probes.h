/* What the records of probes mean: functions that begin and end, USDT pairs, and instants. */
#pragma once

#include "live/stitch/types.h"

void probes__record(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record);
void probes__held(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record);
void probes__left(struct stitcher *stitcher, const struct record_probe *record);
