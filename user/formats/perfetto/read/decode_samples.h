/* Stacks, and the data that they intern. */
#pragma once

#include "formats/perfetto/read/decoding.h"

int decode_sample_packet(struct decoder *decoder, const Pf__Packet *packet);
