/* A source's events, from either of their forms. */
#pragma once

#include "formats/perfetto/read/decoding.h"

/* Skips a message of any other kind. */
int decode_native_source(struct decoder *decoder, const Pf__KernelEvent *message, uint16_t cpu);
int decode_source_packet(struct decoder *decoder, const Pf__Packet *packet);
