/* One CPU's kernel events. */
#pragma once

#include "formats/perfetto/read/decoding.h"

int decode_bundle(struct decoder *decoder, const Pf__Bundle *bundle);
