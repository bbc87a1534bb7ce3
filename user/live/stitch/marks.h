/* Phases, operations, instants and counters. Any process may send these, so all is bounded. */
#pragma once

#include "live/stitch/types.h"

void marks__record(struct stitcher *stitcher, uint32_t cpu, const struct record_mark *record);
