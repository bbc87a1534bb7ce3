/* Gathers a chunk's kernel events, and encodes them as one bundle for each CPU. */
#pragma once

#include "formats/perfetto/write/compact_sched.h"
#include "model/event.h"

/* Lets the encoder find a thread's name again. Zero it when the name changes. */
struct name_memo {
	uint64_t serial;
	/* A thread is often woken from one CPU and run on another. */
	struct name_place {
		uint32_t bundle;
		int32_t index;
	} places[COMPACT_KINDS];
};

struct bundle_encoder *bundle_encoder__create(void);
void bundle_encoder__destroy(struct bundle_encoder *encoder);

/*
 * `name` is that of the thread that the event brings in: switched to, woken, born or ended.
 * `resource` is the place of the event's in the chunk's table.
 * Returns no less than the bytes that this adds to the chunk, or an error.
 */
int bundle_encoder__add(struct bundle_encoder *encoder, const struct event *event, const char *name,
			struct name_memo *memo, int32_t resource);

int bundle_encoder__flush(struct bundle_encoder *encoder, struct buffer *out);

/* After a flush, frees its buffers. */
void bundle_encoder__rest(struct bundle_encoder *encoder);
