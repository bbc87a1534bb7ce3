/*
 * Encodes a draft's kernel events as one bundle for each CPU. That is a hot path, so it is done by
 * hand, and a test holds it to protobuf-c's bytes. A zeroed struct is ready.
 */
#pragma once

#include "formats/perfetto/write/draft.h"

/* It keeps nothing between drafts but memory. */
struct bundle_encoder {
	struct u32_vector starts; /* in `order`, of each bundle's lists */
	struct u32_vector order;  /* places among the draft's rows or full events */
	struct buffer columns;
};

/* Appends them to the draft's packets. Prints any failure. */
int bundle_encoder__encode(struct bundle_encoder *encoder, struct draft *draft);
void bundle_encoder__free(struct bundle_encoder *encoder);
