/*
 * Containers on one kernel are separate hosts, but their recorders overhear each other's marks. A
 * mark from outside a host is left to the neighbour whose own task marks that name, if one does.
 */
#pragma once

#include "timeline/plan.h"

/* Finds the hosts that share a kernel. */
void neighbours__find(struct plan *plan);

/* Sees every event before the play, to learn which names each machine's own tasks mark. */
int neighbours__note(struct plan *plan, uint16_t host, const struct event *event);

/* Returns 1 for a mark that belongs to another host. `lanes` is the recording's, and starts empty.
 */
int neighbours__is_overheard(const struct plan *plan, uint16_t host, const struct event *event,
			     struct idmap *lanes);
