/* The uncompressed start of a trace. */
#pragma once

#include "model/header.h"
#include "perfetto/codec.h"
#include "perfetto/schema.h"

int header_packets__encode(const struct trace_header *headers, struct compression compression,
			   struct buffer *out);

/* Takes whatever header fields the packet holds. Returns whether that made a header. */
bool header_packets__decode(const Pf__Packet *packet, struct trace_header *header);
