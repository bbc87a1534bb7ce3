/* Another program's track events and counters. What the model has no place for stays native. */
#pragma once

#include "formats/perfetto/import/tables.h"

void foreign_events__intern(struct foreign *foreign, struct foreign_sequence *sequence,
			    const Pf__InternedData *data);
/* `fields` is the event as it was written. */
void foreign_events__add(struct foreign *foreign, struct foreign_sequence *sequence,
			 const Pf__TrackEvent *message, struct bytes fields, int64_t ts);
