/* Imports other programs' Perfetto files. Their packets pass through, with new ids and times. */
#pragma once

#include "base/stream.h"
#include "formats/spool/trace.h"

bool foreign__recognises(struct bytes start);
int foreign__read(struct stream *stream, struct app_trace *trace);
