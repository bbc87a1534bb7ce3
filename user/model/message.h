/* Bytes of a TCP stream that a thread has sent or read, as the source `tcp` tells of them. */
#pragma once

#include "model/source_args.h"
#include "model/source_terms.h"

struct message {
	bool is_sent;
	uint64_t stream, offset, bytes;
};

/* Returns whether the event is one. */
static inline bool message__read(const struct event *event, struct message *message)
{
	const struct source_event *source = event->kind == EVENT_SOURCE ? event->source : NULL;

	if (!source || source->type != SOURCE_INSTANT || source->owner != OWNER_THREAD ||
	    !source->name || strcmp(source->track->text, MESSAGE_TRACK) != 0)
		return false;
	*message = (struct message){ .is_sent = strcmp(source->name->text, TCP_SENT) == 0,
				     .stream = source__count(source, KEY_STREAM),
				     .offset = source__count(source, KEY_OFFSET),
				     .bytes = source__count(source, KEY_BYTES) };
	return message->stream;
}
