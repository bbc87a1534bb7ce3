/* Another program's tracks, processes and threads, as nodes. */
#pragma once

#include "formats/perfetto/import/tables.h"

/* Every track is described and linked before any event is added. */
void foreign_tracks__describe(struct foreign *foreign, const Pf__Packet *packet);
void foreign_tracks__link(struct foreign *foreign);
/* Makes a track that was never described. NULL after an error. */
struct foreign_track *foreign_tracks__find(struct foreign *foreign, uint64_t uuid);
uint32_t foreign_tracks__thread(struct foreign *foreign, int64_t pid, int64_t tid);
/* The thread or process that a node is or hangs under, or 0. */
uint32_t foreign_tracks__owner(const struct foreign *foreign, uint32_t node,
			       enum app_node_kind kind);
