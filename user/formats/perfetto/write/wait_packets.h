/* The slices of long waits, on a track under each thread. They are for viewers, and are not read.
 */
#pragma once

#include "formats/perfetto/write/task_packets.h"

struct wait_packets {
	struct state_slot slot;
	struct task_packets *tasks;
};

struct state_slot wait_packets__claim(struct state *state);

/* `end_ns` is when the wait has ended, or else when the trace does. */
int wait_packets__add(struct wait_packets *waits, const struct live_thread *thread,
		      const struct wait *wait, uint64_t end_ns, struct draft *draft);
