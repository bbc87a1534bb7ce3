/*
 * Brings every time of a Perfetto file onto one of the clocks that weft's recordings know. The
 * snapshots tie each clock to a parent, and so by the fewest steps to the trace's clock.
 */
#pragma once

#include "formats/perfetto/import/tables.h"

/* Every snapshot is noted and linked before any time is asked for. */
void foreign_clocks__note(struct foreign *foreign, const struct foreign_sequence *sequence,
			  const Pf__ClockSnapshot *snapshot);
void foreign_clocks__link(struct foreign *foreign);
void foreign_clocks__restart(struct foreign *foreign, const struct foreign_sequence *sequence,
			     const Pf__ClockSnapshot *snapshot);
/* Returns false if the packet has no time, or one on a clock that nothing ties to the others. */
bool foreign_clocks__time(struct foreign *foreign, struct foreign_sequence *sequence,
			  const Pf__Packet *packet, int64_t *ts);
void foreign_clocks__free(struct foreign *foreign);
