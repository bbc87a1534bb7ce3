/*
 * Encodes slices, the hot path, by hand. A test holds it to protobuf-c's bytes.
 * A zeroed struct is ready.
 */
#pragma once

#include "base/buffer.h"
#include "model/event.h"

#define PASSING_TEXT_PLACES 2048

struct slice_encoder {
	bool chunk_started, has_categories;
	uint64_t last_ts;
	struct buffer interned; /* by name id: the tables of this chunk that hold the name */
	/* The names of descriptors in this chunk. A text's iid follows from its offset. */
	struct buffer passing_texts;
	uint32_t passing_ends[PASSING_TEXT_PLACES]; /* by hash: the offset past the latest, or 0 */
};

int slice_encoder__add(struct slice_encoder *encoder, const struct event *event, uint64_t track,
		       struct buffer *out);

/* The next slice is the first of a chunk, and relies on nothing before it. */
void slice_encoder__restart(struct slice_encoder *encoder);
void slice_encoder__free(struct slice_encoder *encoder);
