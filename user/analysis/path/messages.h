/* Gives a wait that the network ended the sender of its data as its waker. */
#pragma once

#include "analysis/path/building.h"

void messages__source_event(struct path_builder *builder, const struct event *event);

/* For a call on a socket: notes whether its thread sends. */
void messages__syscall(struct path_builder *builder, const struct event *begin);
