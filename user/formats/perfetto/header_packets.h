/* The uncompressed start of a trace. */
#pragma once

#include "formats/perfetto/codec.h"
#include "formats/perfetto/schema.h"
#include "model/header.h"

int header_packets__encode(const struct trace_header *headers, struct compression compression,
			   struct buffer *out);

/* Whether a file starts with the text by which weft's traces describe themselves. */
bool header_packets__has_about(struct bytes start);

/* Takes whatever header fields the packet holds. */
void header_packets__decode(const Pf__Packet *packet, struct trace_header *header);
