/* What the files that import Perfetto traces share. */
#pragma once

#include "perfetto/foreign.h"
#include "perfetto/unpack.h"

#define FIRST_SEQUENCE_CLOCK 64
#define SEQUENCE_CLOCKS 4
#define BUILTIN_CLOCKS 16
#define TABLE_ENTRY_BYTES 64

struct foreign_clock {
	uint32_t id;
	bool is_incremental;
	int64_t offset_ns; /* from its time to the file's */
	uint64_t unit_ns, last_ns;
};

struct foreign_sequence {
	uint32_t number;
	int64_t last_ts; /* its packets keep their order, whatever their times */
	uint32_t default_clock;
	uint64_t default_track;
	struct buffer default_extras[2]; /* of uint64_t: tracks for whole and for real values */
	struct foreign_clock clocks[SEQUENCE_CLOCKS];
	struct idmap interned; /* of char * */
	struct idmap sums;     /* of incremental counters, by node */
	struct buffer held;    /* packets that came before any time, each after its size */
};

struct foreign_track {
	uint32_t node;

	bool is_incremental, is_described;
	double multiplier;
};

struct foreign {
	struct app_trace *trace;
	struct arena arena;
	struct idmap sequences, tracks;
	size_t table_bytes;
	uint32_t clock; /* that of the trace's times, once it is known */
	struct foreign_clock clocks[BUILTIN_CLOCKS];
};

/* foreign_clocks.c */
void foreign_clocks__snapshot(struct foreign *foreign, struct foreign_sequence *sequence,
			      const Pf__ClockSnapshot *snapshot);
/* Returns false if the packet has no time, or one on a clock that nothing ties to the others. */
bool foreign_clocks__time(struct foreign *foreign, struct foreign_sequence *sequence,
			  const Pf__Packet *packet, int64_t *ts);

/* foreign_events.c */
void foreign_events__intern(struct foreign *foreign, struct foreign_sequence *sequence,
			    const Pf__InternedData *data);
void foreign_events__describe(struct foreign *foreign, const Pf__TrackDescriptor *descriptor);
/* `fields` is the event as it was written, and `item` has its times. */
void foreign_events__add(struct foreign *foreign, struct foreign_sequence *sequence,
			 const Pf__TrackEvent *event, struct bytes fields, struct app_item item);

/* foreign.c. Returns false, with the trace's error set, if the tables would pass their limit. */
bool foreign__charge(struct foreign *foreign, size_t bytes);
