/* Writes events in time order as a series of traces, each of which starts with a checkpoint. */
#pragma once

#include "formats/perfetto/write/writer.h"
#include "timeline/checkpoint.h"

struct splitter {
	struct trace_header header;
	struct compression compression;
	/* The pieces are only read back, never viewed, so a slice may be cut before its piece. */
	bool is_for_cutting;
	struct state *state; /* of the whole recording. Others may claim slots in it */
	struct checkpoint checkpoint;
	struct state *piece_state;
	struct trace_writer *writer; /* NULL between pieces */
	struct sink piece;
	uint64_t piece_start, piece_events;
	uint64_t earlier_bytes;
};

/* It must not move afterwards, and is to be freed either way. */
int splitter__init(struct splitter *splitter, const struct trace_header *header,
		   struct compression compression, bool is_for_cutting);

/* Begins a piece that has the events after `ts`, or for 0 the first. The caller keeps `fd`. */
int splitter__begin(struct splitter *splitter, int fd, const char *name, uint64_t ts);

/* The splitter's state must have taken the event. */
int splitter__put(struct splitter *splitter, const struct event *event);

/* Whether the piece has passed a limit that is not 0. */
bool splitter__is_due(const struct splitter *splitter, uint64_t ts, uint64_t max_bytes,
		      uint64_t max_ns);

/* Returns once the piece is whole. `ts` is that of a watermark, or of the end. */
int splitter__end(struct splitter *splitter, uint64_t ts);

uint64_t splitter__size(const struct splitter *splitter);
void splitter__free(struct splitter *splitter);
