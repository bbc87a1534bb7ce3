/* What the files that import Perfetto traces share. */
#pragma once

#include "formats/perfetto/import/foreign.h"
#include "formats/perfetto/unpack.h"

#define TABLE_ENTRY_BYTES 64
#define SEQUENCE_NEEDS_STATE 2

/* A sequence's state lasts for a generation, from one packet that clears it to the next. */
struct foreign_sequence {
	uint32_t number;
	uint32_t generation; /* unique in the file, and the sequence that its packets get anew */
	bool is_valid;	     /* it has been cleared, and has lost no packet since */
	bool has_packets;
	bool is_started; /* this generation has passed a packet through */
	int64_t last_ts; /* packets that pass through keep their order, whatever their times */
	uint32_t default_clock;
	uint64_t default_track;
	struct buffer default_extras[2]; /* of uint64_t: tracks for whole and for real values */
	struct idmap interned;		 /* of char * */
	struct idmap sums;		 /* of incremental counters, by node */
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

struct foreign {
	struct app_trace *trace;
	struct arena arena;
	struct sorter spool;
	struct idmap sequences, tracks, clocks;
	struct idmap described_tasks; /* by node */
	struct buffer readings;	      /* of every clock snapshot */
	size_t table_bytes;
	uint32_t last_generation;
	uint32_t primary_clock; /* that of a time that names none */
	uint32_t clock;		/* that of the trace's times, once it is known */
	bool has_complete_events;
	/* Of the packet at hand. */
	uint64_t serial;
	uint32_t machine;
};

/* One track event on its way to an item. */
struct foreign_event {
	struct foreign *foreign;
	struct foreign_sequence *sequence;
	const Pf__TrackEvent *message;
	struct buffer native;
	struct app_item item;
};

/* foreign_file.c */
typedef void foreign_packet_taker(struct foreign *foreign, const Pf__Packet *packet,
				  struct bytes body);
/* Gives every packet in turn, also the compressed ones. Prints any failure. */
int foreign_file__read(struct foreign *foreign, struct stream *stream, foreign_packet_taker *take);

/* foreign_clocks.c. Every snapshot is noted and linked before any time is asked for. */
void foreign_clocks__note(struct foreign *foreign, const struct foreign_sequence *sequence,
			  const Pf__ClockSnapshot *snapshot);
void foreign_clocks__link(struct foreign *foreign);
void foreign_clocks__restart(struct foreign *foreign, const struct foreign_sequence *sequence,
			     const Pf__ClockSnapshot *snapshot);
/* Returns false if the packet has no time, or one on a clock that nothing ties to the others. */
bool foreign_clocks__time(struct foreign *foreign, struct foreign_sequence *sequence,
			  const Pf__Packet *packet, int64_t *ts);
void foreign_clocks__free(struct foreign *foreign);

/* foreign_tracks.c. Every track is described and linked before any event is added. */
void foreign_tracks__describe(struct foreign *foreign, const Pf__Packet *packet);
void foreign_tracks__link(struct foreign *foreign);
/* Makes a track that was never described. NULL after an error. */
struct foreign_track *foreign_tracks__find(struct foreign *foreign, uint64_t uuid);
uint32_t foreign_tracks__thread(struct foreign *foreign, int64_t pid, int64_t tid);
/* The thread or process that a node is or hangs under, or 0. */
uint32_t foreign_tracks__owner(const struct foreign *foreign, uint32_t node,
			       enum app_node_kind kind);

/* foreign_events.c */
void foreign_events__intern(struct foreign *foreign, struct foreign_sequence *sequence,
			    const Pf__InternedData *data);
/* `fields` is the event as it was written. */
void foreign_events__add(struct foreign *foreign, struct foreign_sequence *sequence,
			 const Pf__TrackEvent *message, struct bytes fields, int64_t ts);

/* foreign_phases.c */
/* Finds the event's track and kind from its type or its legacy phase, and adds it. */
void foreign_phases__add(struct foreign_event *event);

/* foreign.c. Returns false, with the trace's error set, if the tables would pass their limit. */
bool foreign__charge(struct foreign *foreign, size_t bytes);
/* A zeroed entry of a table, charged for. NULL, with the trace's error set, on failure. */
void *foreign__add_entry(struct foreign *foreign, struct idmap *table, uint64_t key, size_t size);
