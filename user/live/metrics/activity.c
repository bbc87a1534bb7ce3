#include "live/metrics/activity.h"

#include <assert.h>
#include <string.h>

#include "model/event.h"

static_assert(ACTIVITY_CPUS >= MAX_CPUS, "every CPU needs a place on the board");

static void take_flags(struct activity_board *board, struct activity *activity)
{
	for (size_t at = 0; at < ACTIVITY_FLAGS; at += sizeof(uint64_t)) {
		uint64_t *shared = (uint64_t *)&board->has_run[at];
		uint64_t flags = __atomic_load_n(shared, __ATOMIC_RELAXED);

		if (flags)
			flags = __atomic_exchange_n(shared, 0, __ATOMIC_SEQ_CST);
		memcpy(&activity->has_run[at], &flags, sizeof(flags));
	}
}

/*
 * note_activity sets a process's flag and then replaces it as the occupant. So the occupants are
 * read first: one that leaves its CPU meanwhile is found in one place or the other.
 */
void activity__take(struct activity_board *board, uint32_t cpu_count, struct activity *activity)
{
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		struct cpu_occupant occupant = {
			.both = __atomic_load_n(&board->occupants[cpu].both, __ATOMIC_ACQUIRE)
		};

		board->has_run[occupant.pid % ACTIVITY_FLAGS] = true;
		board->has_run[occupant.found_pid % ACTIVITY_FLAGS] = true;
	}
	take_flags(board, activity);
}
