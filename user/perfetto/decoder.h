/* Turns one chunk's packets back into events. It needs nothing from any other chunk. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/idmap.h"
#include "model/event.h"

/* A zeroed struct is empty. */
struct decoded_chunk {
	struct buffer events; /* in the order of the file */
	struct arena storage; /* for what they point to */
};

/* Set `names` and zero the rest. */
struct decoder {
	struct names *names;
	struct arena packet_arena;
	struct idmap interned;
	uint64_t delta_clock;
	struct decoded_chunk *out;
};

/* Gives -EBADMSG, unprinted, for packets that weft would not have written. */
int decoder__decode(struct decoder *decoder, const uint8_t *packets, size_t size,
		    struct decoded_chunk *out);
void decoder__free(struct decoder *decoder);
void decoded_chunk__free(struct decoded_chunk *chunk);
