/* Where a recording goes: one file, rotated pieces, the flight recorder or nowhere. */
#pragma once

#include "base/output.h"
#include "commands/record/triggers.h"
#include "formats/perfetto/codec.h"
#include "live/stacks/patience.h"
#include "model/header.h"
#include "model/state.h"

struct destination_options {
	struct compression compression;
	uint64_t rotate_bytes, rotate_ns, keep;
	uint64_t flight_ns, flight_bytes;
	struct trigger_vector triggers;
};

struct destination_sizes {
	uint64_t file_bytes;
	uint64_t plain_bytes; /* before compression; 0 if no one file holds everything */
};

struct destination {
	const struct destination_kind *kind;
	const struct destination_options *options;
	const char *path;
	const struct account *owner;
	struct naming_patience *patience; /* for one that closes files while recording to set */
};

struct destination_kind {
	size_t size; /* of a struct that starts with a struct destination; the rest is zeroed */
	bool needs_order;
	/* Refuses what it can, and replaces nothing yet. */
	int (*open)(struct destination *self);
	/* `state` takes each event before the sink does, unless they are reordered between. */
	int (*begin)(struct destination *self, const struct trace_header *header,
		     struct state *state, struct sink *sink);
	/* Nothing can stop the recording any more. */
	int (*commit)(struct destination *self);
	/* These two are called while another thread uses the sink. The first may be NULL. */
	void (*ask_for_dump)(struct destination *self, uint64_t ts);
	struct destination_sizes (*sizes)(struct destination *self);
	/* After the last event. Returns `error`, or else its own, or says what was written. */
	int (*finish)(struct destination *self, int error);
	void (*close)(struct destination *self);
};

extern const struct destination_kind single_file, rotation, flight_recorder, no_file;
