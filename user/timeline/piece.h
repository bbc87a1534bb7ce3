/* One file that weft wrote: a whole recording, or a stretch that was rotated, dumped or cut. */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/read/reader.h"
#include "timeline/input.h"

/* What takes a host's other clocks to its boot clock. */
struct clock_offsets {
	bool are_known;
	int64_t from_monotonic, from_realtime;
};

struct piece {
	struct input input;
	bool owns_fd;
	struct trace_header *headers;
	struct clock_offsets *clocks; /* for each header */
	uint16_t *hosts;	      /* on the timeline, for each header */
	uint64_t start_ns;
	int64_t offset_ns; /* to the timeline */
};

struct piece_reader {
	int fd;
	struct trace_reader *trace;
};

/* Reads the headers and clocks of its input into `storage`. Returns 1 if it has any event. */
int piece__describe(struct piece *piece, struct names *names, struct arena *storage);

/* The reader is to be closed either way. */
int piece_reader__open(struct piece_reader *reader, const struct piece *piece, struct names *names);
void piece_reader__close(struct piece_reader *reader);

static inline bool piece__continues(const struct piece *piece, const struct piece *earlier)
{
	return piece->headers->recording_id == earlier->headers->recording_id &&
	       piece->headers->host_count == earlier->headers->host_count &&
	       piece->input.shift_ns == earlier->input.shift_ns;
}
