/* What an import knows about a Perfetto file's sequences and tracks, within a limit on memory. */
#pragma once

#include "base/vector.h"
#include "formats/perfetto/unpack.h"
#include "formats/spool/trace.h"

#define TABLE_ENTRY_BYTES 64

/* A sequence's definitions last for a generation: from one packet that clears them to the next. */
struct foreign_sequence {
	uint32_t number;
	uint32_t generation; /* unique in the file; the sequence id that its packets get */
	bool is_valid;	     /* it has been cleared, and has lost no packet since */
	bool has_packets;
	bool is_started; /* this generation has passed a packet through */
	int64_t last_ts; /* packets that pass through keep their order, whatever their times */
	uint32_t default_clock;
	uint64_t default_track;
	struct u64_vector default_extra_tracks, default_extra_real_tracks;
	struct idmap interned; /* of char * */
	struct idmap sums;     /* of incremental counters, by node */
	/* For legacy events: whose they are, and what their deltas add to. */
	bool has_thread, has_references;
	int64_t pid, tid;
	uint64_t time_us, thread_time_us, instructions;
};

struct foreign_track {
	uint32_t node;
	uint64_t parent;
	bool is_incremental, is_described;
	double multiplier;
};

struct clock_reading;

struct foreign {
	struct app_trace *trace;
	struct arena arena;
	struct sorter spool;
	struct idmap sequences, tracks, clocks;
	struct idmap described_tasks;	       /* by node */
	VECTOR(struct clock_reading) readings; /* of every clock snapshot */
	size_t table_bytes;
	uint32_t last_generation;
	uint32_t primary_clock; /* that of a time that names none */
	uint32_t clock;		/* that of the trace's times, once it is known */
	bool has_complete_events;
	/* Of the packet at hand. */
	uint64_t serial;
	uint32_t machine;
};

/* Returns false, with the trace's error set, if the tables would pass their limit. */
bool foreign_tables__charge(struct foreign *foreign, size_t bytes);
/* A zeroed entry of a table, charged for. NULL, with the trace's error set, on failure. */
void *foreign_tables__add(struct foreign *foreign, struct idmap *table, uint64_t key, size_t size);
