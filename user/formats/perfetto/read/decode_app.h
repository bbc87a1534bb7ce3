/* Other programs' tracks and events. */
#pragma once

#include "formats/perfetto/read/decoding.h"

int decode_app_track(struct decoder *decoder, const Pf__Packet *packet);
int decode_app_packet(struct decoder *decoder, struct bytes body);
