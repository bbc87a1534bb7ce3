/* How the files of this folder store items. */
#pragma once

#include "app/trace.h"

/* Begins and ends are kept in the order of time, then of the file. Slices come outermost first. */
int items__store(struct sorter *sorter, const struct app_item *item);

/* Returns 1 with an item whose pointers last until the next call, or 0 at the end. */
int items__next(struct sorter *sorter, struct app_item *item);

/* Each sets trace->error on failure. */
void pairing__run(struct app_trace *trace);
void flows__bind(struct app_trace *trace);
