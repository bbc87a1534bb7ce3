/* The functions that were still held for a minimum duration when their threads left the program. */
#pragma once

#include "base/buffer.h"
#include "live/capture/programs.h"

struct left_spans;

int left_spans__create(struct programs *programs, uint64_t min_duration_ns,
		       struct left_spans **left);
void left_spans__destroy(struct left_spans *left);

/* Appends frames for the long ones since the last time, in time order. Frees the room of all. */
int left_spans__sweep(struct left_spans *left, struct buffer *frames);
