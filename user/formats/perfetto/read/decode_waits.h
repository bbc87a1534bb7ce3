#pragma once

#include "formats/perfetto/read/decoding.h"

int decode_resource(struct decoder *decoder, const Pf__Resource *entry);
int decode_found_wait(struct decoder *decoder, const Pf__Packet *packet);
