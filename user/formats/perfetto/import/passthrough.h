/* The fields of another program's packets that weft does not interpret, and copies as they are. */
#pragma once

#include "formats/perfetto/import/tables.h"

/* Finds the packet's track event, and appends the fields that pass through to `native`. */
void passthrough__split(struct foreign *foreign, struct bytes body, struct bytes *event,
			struct buffer *native);

/* If its sequence has no time yet, the packet goes to the start, before whatever needs it. */
void passthrough__add(struct foreign *foreign, struct foreign_sequence *sequence,
		      struct bytes native, int64_t stamp);

/* Adds them in batches, since a table of names can be bigger than a packet may be. */
void passthrough__add_interned(struct foreign *foreign, struct foreign_sequence *sequence,
			       struct bytes entries);
