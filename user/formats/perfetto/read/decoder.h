/* Turns one chunk's packets back into events. It needs nothing from any other chunk. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/idmap.h"
#include "model/backlog.h"

/* Set `names` and zero the rest. */
struct decoder {
	struct names *names;
	struct arena packet_arena;
	struct idmap interned;
	uint64_t delta_clock;
	struct event_batch *out;
};

/* Gives -EBADMSG, unprinted, for packets that weft would not have written. */
int decoder__decode(struct decoder *decoder, const uint8_t *packets, size_t size,
		    struct event_batch *out);
void decoder__free(struct decoder *decoder);
