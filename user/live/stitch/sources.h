/* Turns the records of optional sources into events, by their descriptors. */
#pragma once

#include "live/stitch/types.h"

void sources__record(struct stitcher *stitcher, const struct record *record, size_t size);
void sources__lose_track(struct stitcher *stitcher, uint32_t cpu);
void sources__end_thread(struct stitcher *stitcher, const struct thread *thread);
void sources__clear(struct stitcher *stitcher);
