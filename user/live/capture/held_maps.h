/* Reads and prunes the maps in which the kernel holds calls for a minimum duration. */
#pragma once

#include "base/buffer.h"
#include "live/capture/programs.h"

/* Appends every struct held_call. */
int held_maps__read_calls(struct programs *programs, struct buffer *calls);

/* Appends every struct record_probe, and its struct held_span_key. */
int held_maps__read_spans(struct programs *programs, struct buffer *keys, struct buffer *spans);

int held_maps__delete_spans(struct programs *programs, const struct buffer *keys);
