/* Turns one chunk's packets back into events. It needs nothing from any other chunk. */
#pragma once

#include "formats/perfetto/read/decoding.h"

/* Gives -EBADMSG, unprinted, for packets that weft would not have written. */
int decoder__decode(struct decoder *decoder, struct bytes chunk);

/* Frees its buffers. It can still be used. */
void decoder__free(struct decoder *decoder);
