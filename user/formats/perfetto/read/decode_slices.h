/* Slices, and the data that they intern. */
#pragma once

#include "formats/perfetto/read/decoding.h"

#define NOT_A_SLICE 1

/* Gives NOT_A_SLICE for any other packet. */
int decode_slice(struct decoder *decoder, struct bytes body);
int decode_slice_state(struct decoder *decoder, const Pf__Packet *packet);
