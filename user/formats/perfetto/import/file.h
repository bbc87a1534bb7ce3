/* The framing of another program's Perfetto file: its packets and its compressed chunks. */
#pragma once

#include "base/stream.h"
#include "formats/perfetto/import/tables.h"

/* Whether a file that starts with these bytes is one. */
bool foreign_file__recognises(struct bytes start);

typedef void foreign_packet_taker(struct foreign *foreign, const Pf__Packet *packet,
				  struct bytes body);
/* Gives every packet in turn, also the compressed ones. Prints any failure. */
int foreign_file__read(struct foreign *foreign, struct stream *stream, foreign_packet_taker *take);
