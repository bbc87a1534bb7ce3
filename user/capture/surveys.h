/* What the collector finds out by looking, as records for the merger. Each appends frames. */
#pragma once

#include "base/buffer.h"
#include "capture/programs.h"

/* Every traced task with its state, its call and, if `with_text`, its command line and path. */
int survey__census(struct programs *programs, bool with_text, struct buffer *frames);

/* The calls that the kernel has held for longer than `age_ns`. */
int survey__open_calls(struct programs *programs, uint64_t age_ns, struct buffer *frames);

int survey__clocks(int64_t clock_offset_ns, struct buffer *frames);

/* The tracepoint tells only of changes. */
int survey__cpu_frequencies(uint32_t cpu_count, int64_t clock_offset_ns, struct buffer *frames);
