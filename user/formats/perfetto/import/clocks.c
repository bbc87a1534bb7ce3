#include "formats/perfetto/import/clocks.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"

#define FIRST_SEQUENCE_CLOCK 64
#define SEQUENCE_CLOCKS 64
#define MAX_STEPS 8

struct tie {
	uint64_t serial, ns, parent_ns;
};

struct clock {
	uint32_t steps; /* to the trace's clock, plus one; 0 if nothing ties it to that */
	bool is_incremental;
	uint64_t unit_ns, last_ns;
	const struct clock *parent;
	VECTOR(struct tie) ties; /* in the order of the file */
};

struct clock_reading {
	uint64_t serial; /* of its snapshot */
	struct clock *clock;
	uint64_t ns;
};

static uint64_t key_of(const struct foreign_sequence *sequence, uint32_t id)
{
	bool is_own = id >= FIRST_SEQUENCE_CLOCK && id < FIRST_SEQUENCE_CLOCK + SEQUENCE_CLOCKS;

	return is_own ? (uint64_t)sequence->number << 32 | id : id;
}

static struct clock *find_or_add(struct foreign *foreign, uint64_t key)
{
	struct clock *clock = idmap__get(&foreign->clocks, key);

	return clock ? clock : foreign_tables__add(foreign, &foreign->clocks, key, sizeof(*clock));
}

static uint64_t ns_of(const Pf__Clock *given)
{
	return given->timestamp * MAX(given->unit_ns, 1);
}

void foreign_clocks__note(struct foreign *foreign, const struct foreign_sequence *sequence,
			  const Pf__ClockSnapshot *snapshot)
{
	if (!foreign->primary_clock)
		foreign->primary_clock = snapshot->primary_clock;
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Pf__Clock *given = snapshot->clocks[i];
		struct clock_reading reading = { foreign->serial,
						 find_or_add(foreign, key_of(sequence, given->id)),
						 ns_of(given) };

		if (!reading.clock || !foreign_tables__charge(foreign, TABLE_ENTRY_BYTES))
			return;
		if (!reading.clock->unit_ns) {
			reading.clock->unit_ns = MAX(given->unit_ns, 1);
			reading.clock->is_incremental = given->is_incremental;
			reading.clock->last_ns = reading.ns;
		}
		if (vector__append(&foreign->readings, reading))
			foreign->trace->error = log__out_of_memory();
	}
}

static enum app_clock app_clock_of(uint32_t id)
{
	switch (id) {
	case PERFETTO_BOOTTIME:
		return APP_CLOCK_BOOTTIME;
	case PERFETTO_MONOTONIC:
		return APP_CLOCK_MONOTONIC;
	case PERFETTO_REALTIME:
		return APP_CLOCK_REALTIME;
	default:
		return APP_CLOCK_UNKNOWN;
	}
}

/* With no snapshot, the boot clock is only the format's default, and the times may be anything. */
static void choose_clock(struct foreign *foreign, uint32_t id, bool is_stated)
{
	struct clock *clock = find_or_add(foreign, id);

	foreign->clock = id;
	if (clock)
		clock->steps = 1;
	foreign->trace->clock = is_stated ? app_clock_of(id) : APP_CLOCK_UNKNOWN;
}

/* The file's primary clock is preferred, since on that its durations stay exactly as they were. */
static void choose_among_snapshots(struct foreign *foreign)
{
	uint32_t primary = foreign->primary_clock;
	bool is_known = primary == PERFETTO_MONOTONIC || primary == PERFETTO_REALTIME;
	const uint32_t preferred[] = { is_known ? primary : PERFETTO_BOOTTIME, PERFETTO_BOOTTIME,
				       PERFETTO_MONOTONIC, PERFETTO_REALTIME, primary };

	for (size_t i = 0; i < ARRAY_SIZE(preferred) && !foreign->clock; i++)
		if (idmap__get(&foreign->clocks, preferred[i]))
			choose_clock(foreign, preferred[i], true);
	for (uint32_t id = 1; id < FIRST_SEQUENCE_CLOCK && !foreign->clock; id++)
		if (idmap__get(&foreign->clocks, id))
			choose_clock(foreign, id, true);
}

static int tie_to(const struct clock_reading *anchor, const struct clock_reading *first,
		  const struct clock_reading *end)
{
	for (const struct clock_reading *reading = first; reading < end; reading++) {
		struct tie tie = { reading->serial, reading->ns, anchor->ns };
		struct clock *clock = reading->clock;

		if (!clock->steps) {
			clock->steps = anchor->clock->steps + 1;
			clock->parent = anchor->clock;
		}
		if (clock->parent == anchor->clock && vector__append(&clock->ties, tie))
			return log__out_of_memory();
	}
	return 0;
}

void foreign_clocks__link(struct foreign *foreign)
{
	const struct clock_reading *readings = foreign->readings.items;
	size_t count = foreign->readings.count;

	choose_among_snapshots(foreign);
	for (uint32_t steps = 1; steps <= MAX_STEPS; steps++) {
		for (size_t first = 0, end = 0; first < count && !foreign->trace->error;
		     first = end) {
			const struct clock_reading *anchor = NULL;

			for (; end < count && readings[end].serial == readings[first].serial; end++)
				if (!anchor && readings[end].clock->steps == steps)
					anchor = &readings[end];
			if (anchor)
				foreign->trace->error =
					tie_to(anchor, readings + first, readings + end);
		}
	}
	vector__free(&foreign->readings);
}

void foreign_clocks__restart(struct foreign *foreign, const struct foreign_sequence *sequence,
			     const Pf__ClockSnapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Pf__Clock *given = snapshot->clocks[i];
		struct clock *clock = idmap__get(&foreign->clocks, key_of(sequence, given->id));

		if (clock)
			clock->last_ns = ns_of(given);
	}
}

/* How many ties come before a place in the file. */
static size_t count_before(const struct tie *ties, size_t count, uint64_t serial)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (ties[middle].serial < serial)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* As in Perfetto: of the snapshots so far, or else of all, the last that is not after the time. */
static const struct tie *find_tie(const struct clock *clock, uint64_t serial, uint64_t ns)
{
	const struct tie *ties = clock->ties.items;
	size_t all = clock->ties.count;
	size_t so_far = count_before(ties, all, serial);
	size_t low = 0, high = (so_far ? so_far : all) - 1;

	if (ties[high].ns <= ns)
		return &ties[high];
	while (low < high) {
		size_t middle = (low + high + 1) / 2;

		if (ties[middle].ns <= ns)
			low = middle;
		else
			high = middle - 1;
	}
	return &ties[low];
}

static int64_t convert(const struct foreign *foreign, const struct clock *clock, uint64_t ns)
{
	for (; clock && clock->parent; clock = clock->parent) {
		const struct tie *tie = find_tie(clock, foreign->serial, ns);

		ns += tie->parent_ns - tie->ns;
	}
	return (int64_t)ns;
}

static bool packet_time(struct foreign *foreign, const struct foreign_sequence *sequence,
			const Pf__Packet *packet, int64_t *ts)
{
	uint32_t id =
		packet->timestamp_clock_id ? packet->timestamp_clock_id : sequence->default_clock;
	uint64_t ns = packet->timestamp;
	struct clock *clock;

	if (!foreign->clock && packet->track_event && id < FIRST_SEQUENCE_CLOCK)
		choose_clock(foreign, id ? id : PERFETTO_BOOTTIME, id != 0);
	clock = idmap__get(&foreign->clocks, id ? key_of(sequence, id) : foreign->primary_clock);
	if (id && (!clock || !clock->steps))
		return false;
	if (id) {
		ns *= MAX(clock->unit_ns, 1);
		if (clock->is_incremental) {
			clock->last_ns += ns;
			ns = clock->last_ns;
		}
	}
	*ts = convert(foreign, clock, ns);
	return true;
}

bool foreign_clocks__time(struct foreign *foreign, struct foreign_sequence *sequence,
			  const Pf__Packet *packet, int64_t *ts)
{
	const Pf__TrackEvent *event = packet->track_event;
	bool has_time = packet->has_timestamp && packet_time(foreign, sequence, packet, ts);
	uint64_t us;

	/* A legacy event's own time comes first, and is on the monotonic clock. */
	if (!event || (!event->has_delta_us && !event->absolute_us))
		return has_time;
	if (event->has_delta_us && !sequence->has_references)
		return false;
	if (event->has_delta_us)
		sequence->time_us += event->delta_us;
	us = event->has_delta_us ? sequence->time_us : (uint64_t)event->absolute_us;
	if (!foreign->clock)
		choose_clock(foreign, PERFETTO_MONOTONIC, true);
	*ts = convert(foreign, idmap__get(&foreign->clocks, PERFETTO_MONOTONIC), us * NS_PER_US);
	return true;
}

static void free_clock(void *entry)
{
	struct clock *clock = entry;

	vector__free(&clock->ties);
	free(clock);
}

void foreign_clocks__free(struct foreign *foreign)
{
	idmap__clear(&foreign->clocks, free_clock);
	vector__free(&foreign->readings);
}
