/*
 * The packet that follows each host's header. It holds a checksum of that header's bytes, and a
 * spare copy of the numbers that a report's figures rest on.
 */
#pragma once

#include "formats/perfetto/schema.h"
#include "model/header.h"

#define FIRST_SEALED_FORMAT 3

/* Appends the seal of the bytes that `out` holds from `start` on. Prints any failure. */
int header_seal__append(const struct trace_header *header, size_t start, struct buffer *out);

bool header_seal__recognises(const Pf__Packet *packet);

enum seal_verdict {
	HEADER_IS_WHOLE,
	HEADER_WAS_MENDED, /* its numbers are right, and its texts and ids may not be */
	SEAL_IS_DAMAGED,
};

/* `bytes` are those that `header` was decoded from. */
enum seal_verdict header_seal__check(const Pf__Packet *seal, struct bytes bytes,
				     struct trace_header *header);
