/* Turns one chunk's packets back into events. It needs nothing from any other chunk. */
#pragma once

#include "formats/perfetto/read/decoding.h"

/* The caller keeps `names`. */
struct decoder decoder__init(struct names *names);

/* Gives -EBADMSG, unprinted, for packets that weft would not have written. */
int decoder__decode(struct decoder *decoder, const uint8_t *packets, size_t size,
		    struct event_batch *out);

/* Frees its buffers. It can still be used. */
void decoder__free(struct decoder *decoder);
