/* Gives a wait that the network ended the sender of its data as its waker. */
#pragma once

#include "analysis/path/building.h"

void messages__source_event(struct path_builder *builder, const struct event *event);

/* Adds a turn for the time on the network, which leads to the sender's. */
uint32_t messages__add(struct path_builder *builder, const struct followed_thread *reader,
		       uint16_t host, const struct send *send, uint64_t arrived_ns);
