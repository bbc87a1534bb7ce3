/* Where a track event goes and what it is, by the rules of Perfetto's own importer. */
#pragma once

#include "formats/perfetto/import/tables.h"

/* One track event on its way to an item. */
struct foreign_event {
	struct foreign *foreign;
	struct foreign_sequence *sequence;
	const Pf__TrackEvent *message;
	struct buffer native;
	struct app_item item;
};

/* Finds the event's track and kind from its type or its legacy phase, and adds it. */
void foreign_phases__add(struct foreign_event *event);
