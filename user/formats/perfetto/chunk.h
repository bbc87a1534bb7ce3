/* A chunk as it lies in the file: a packet that describes it, then its body. */
#pragma once

#include "formats/perfetto/codec.h"

struct chunk_place {
	uint64_t watermark;
	uint16_t host;
};

struct chunk_framer {
	struct compression compression;
	struct codec codec;
	struct buffer compressed;
	struct buffer body;
};

/* Appends the chunk that holds `packets` to `out`. Prints any failure. */
int chunk__frame(struct chunk_framer *framer, const struct buffer *packets,
		 struct chunk_place place, struct buffer *out);
void chunk__free_framer(struct chunk_framer *framer);

/* Covers the place too, since a wrong one would put events out of order or on another host. */
uint32_t chunk__checksum(const uint8_t *body, size_t size, struct chunk_place place);
