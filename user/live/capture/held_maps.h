/* Reads and prunes the maps in which the kernel holds calls for a minimum duration. */
#pragma once

#include "base/vector.h"
#include "live/capture/programs.h"

DEFINE_VECTOR(held_call_vector, struct held_call);
DEFINE_VECTOR(span_key_vector, struct held_span_key);
DEFINE_VECTOR(held_span_vector, struct record_probe);

/* Appends every held syscall. */
int held_maps__read_calls(struct programs *programs, struct held_call_vector *calls);

/* Appends every held function, and its key at the same index. */
int held_maps__read_spans(struct programs *programs, struct span_key_vector *keys,
			  struct held_span_vector *spans);

int held_maps__delete_spans(struct programs *programs, const struct span_key_vector *keys);
