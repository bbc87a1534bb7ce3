/* Moves hosts in time, so that no TCP message between them arrives before it left. */
#pragma once

#include "base/sorter.h"
#include "timeline/plan.h"

/* Whether the plan has recordings of several hosts that tell of their messages. */
bool clock_fit__applies(const struct plan *plan);

/* Keeps the event in `messages` if it is one. `ts` is on the timeline. */
int clock_fit__note(struct sorter *messages, uint16_t host, int64_t ts, const struct event *event);

/* Says what it moves. */
int clock_fit__apply(struct plan *plan, struct sorter *messages);
