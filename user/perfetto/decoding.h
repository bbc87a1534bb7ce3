/* What the decoder's files share. Their functions give -EBADMSG or -ENOMEM, and print nothing. */
#pragma once

#include <string.h>

#include "perfetto/decoder.h"
#include "perfetto/schema.h"

/* A zeroed event at the end of the chunk's list, or NULL. */
static inline struct event *decoder__add(struct decoder *decoder, enum event_kind kind, uint64_t ts)
{
	struct event *event = buffer__extend(&decoder->out->events, sizeof(*event));

	if (event) {
		memset(event, 0, sizeof(*event));
		event->kind = kind;
		event->ts = ts;
	}
	return event;
}

/* A copy that is valid UTF-8 and lasts as long as the chunk, or NULL. */
const char *decoder__keep_text(struct decoder *decoder, const char *text);

int decode_bundle(struct decoder *decoder, const Pf__Bundle *bundle);
int decode_process_tree(struct decoder *decoder, const Pf__Packet *packet);
int decode_task_state(struct decoder *decoder, const Pf__Packet *packet);
int decode_slice_packet(struct decoder *decoder, const Pf__Packet *packet);
