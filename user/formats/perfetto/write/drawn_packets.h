/* Tracks and slices that are only for viewers. The reader passes over them. */
#pragma once

#include "formats/drawn_slice.h"

/* `parent` is 0 for a track at the top. */
int drawn_packets__track(uint64_t uuid, uint64_t parent, const char *name, uint64_t ts,
			 struct buffer *out);
int drawn_packets__slice(const struct drawn_slice *slice, uint64_t track, struct buffer *out);
