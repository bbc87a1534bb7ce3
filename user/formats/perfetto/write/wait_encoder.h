/* Encodes a draft's long waits by hand. A test holds it to protobuf-c's bytes. */
#pragma once

#include "formats/perfetto/write/draft.h"

/* No less than a wait takes, without the names of its resource, holder and waker. */
size_t wait_encoder__size(const struct wait_facts *facts);

/* Appends them to the draft's packets. Prints any failure. */
int wait_encoder__encode(struct draft *draft);
