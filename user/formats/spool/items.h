/* How the files of this folder store items. */
#pragma once

#include "formats/spool/trace.h"

/* Begins and ends are kept in the order of time, then of the file. Slices come outermost first. */
int items__store(struct sorter *sorter, const struct app_item *item);

/* Returns 1 with an item whose pointers last until the next call, or 0 at the end. */
int items__next(struct sorter *sorter, struct app_item *item);

/* Gives an event more flows, of which the last `ending` go no further. `room` then holds all. */
int flows__join(struct app_trace *trace, struct app_event *event, struct bytes more,
		uint16_t ending, struct buffer *room);

/* Each sets trace->error on failure. */
void pairing__run(struct app_trace *trace);
void flows__bind(struct app_trace *trace);
