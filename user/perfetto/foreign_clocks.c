/* Brings every time of a Perfetto file onto one of the clocks that weft's recordings know. */
#include "base/clock.h"
#include "perfetto/foreign_state.h"

static struct foreign_clock *find_clock(struct foreign *foreign, struct foreign_sequence *sequence,
					uint32_t id)
{
	if (id >= FIRST_SEQUENCE_CLOCK && id < FIRST_SEQUENCE_CLOCK + SEQUENCE_CLOCKS)
		return &sequence->clocks[id - FIRST_SEQUENCE_CLOCK];
	return id < BUILTIN_CLOCKS ? &foreign->clocks[id] : NULL;
}

/* With no snapshot, the boot clock is only the format's default, and the times may be anything. */
static void choose_clock(struct foreign *foreign, uint32_t id, bool is_stated)
{
	foreign->clock = id;
	foreign->clocks[id] = (struct foreign_clock){ .id = id, .unit_ns = 1 };
	foreign->trace->clock = !is_stated		   ? APP_CLOCK_UNKNOWN
				: id == PERFETTO_BOOTTIME  ? APP_CLOCK_BOOTTIME
				: id == PERFETTO_MONOTONIC ? APP_CLOCK_MONOTONIC
				: id == PERFETTO_REALTIME  ? APP_CLOCK_REALTIME
							   : APP_CLOCK_UNKNOWN;
}

static uint64_t reading_of(const Pf__Clock *clock)
{
	return clock->timestamp * MAX(clock->unit_ns, 1);
}

/* On its own primary clock, its durations stay exactly as they were. */
static void choose_from(struct foreign *foreign, const Pf__ClockSnapshot *snapshot)
{
	uint32_t primary = snapshot->primary_clock;
	const uint32_t preferred[] = { primary == PERFETTO_MONOTONIC || primary == PERFETTO_REALTIME
					       ? primary
					       : PERFETTO_BOOTTIME,
				       PERFETTO_BOOTTIME, PERFETTO_MONOTONIC, PERFETTO_REALTIME,
				       0 };

	for (size_t rank = 0; rank < ARRAY_SIZE(preferred); rank++)
		for (size_t i = 0; i < snapshot->n_clocks && !foreign->clock; i++)
			if (snapshot->clocks[i]->id == preferred[rank] ||
			    (!preferred[rank] && snapshot->clocks[i]->id < BUILTIN_CLOCKS))
				choose_clock(foreign, snapshot->clocks[i]->id, true);
}

void foreign_clocks__snapshot(struct foreign *foreign, struct foreign_sequence *sequence,
			      const Pf__ClockSnapshot *snapshot)
{
	const struct foreign_clock *anchor = NULL;
	uint64_t now = 0;

	choose_from(foreign, snapshot);
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		uint32_t id = snapshot->clocks[i]->id;

		if (id && id < BUILTIN_CLOCKS && foreign->clocks[id].id &&
		    (!anchor || id == foreign->clock)) {
			anchor = &foreign->clocks[id];
			now = reading_of(snapshot->clocks[i]) + (uint64_t)anchor->offset_ns;
		}
	}
	for (size_t i = 0; i < snapshot->n_clocks && anchor; i++) {
		const Pf__Clock *given = snapshot->clocks[i];
		struct foreign_clock *clock = find_clock(foreign, sequence, given->id);

		if (clock)
			*clock =
				(struct foreign_clock){ given->id, given->is_incremental,
							(int64_t)(now - reading_of(given)),
							MAX(given->unit_ns, 1), reading_of(given) };
	}
}

bool foreign_clocks__time(struct foreign *foreign, struct foreign_sequence *sequence,
			  const Pf__Packet *packet, int64_t *ts)
{
	uint32_t id = packet->has_timestamp_clock_id ? packet->timestamp_clock_id
						     : sequence->default_clock;
	uint64_t reading = packet->timestamp;
	struct foreign_clock *clock;

	if (!packet->has_timestamp &&
	    !(packet->track_event && packet->track_event->has_absolute_us))
		return false;
	if (!packet->has_timestamp) {
		reading = (uint64_t)packet->track_event->absolute_us * NS_PER_US;
		id = PERFETTO_MONOTONIC;
	}
	if (!foreign->clock && id < BUILTIN_CLOCKS)
		choose_clock(foreign, id ? id : PERFETTO_BOOTTIME, id != 0);
	clock = find_clock(foreign, sequence,
			   id					   ? id
			   : foreign->clocks[PERFETTO_BOOTTIME].id ? PERFETTO_BOOTTIME
								   : foreign->clock);
	if (!clock || !clock->id)
		return false;
	reading *= clock->unit_ns;
	if (clock->is_incremental)
		reading = clock->last_ns += reading;
	*ts = (int64_t)(reading + (uint64_t)clock->offset_ns);
	return true;
}
