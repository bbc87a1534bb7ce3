/* Gathers a chunk's kernel events, and encodes them as one bundle for each CPU. */
#pragma once

#include "base/buffer.h"
#include "model/event.h"

/* Lets the encoder find a thread's name again. Zero it when the name changes. */
struct name_memo {
	uint64_t chunk;
	uint32_t index;
	uint32_t cpu;
};

struct bundle_encoder *bundle_encoder__create(void);
void bundle_encoder__destroy(struct bundle_encoder *encoder);

/* `name` is that of the thread that the event brings in: switched to, woken, born or ended. */
int bundle_encoder__add(struct bundle_encoder *encoder, const struct event *event, const char *name,
			struct name_memo *memo);

/* No less than the bytes that bundle_encoder__flush would append. */
size_t bundle_encoder__size(const struct bundle_encoder *encoder);

int bundle_encoder__flush(struct bundle_encoder *encoder, struct buffer *out);
