/*
 * An event loop is owed many replies at once, and one that comes while it is awake wakes nobody.
 * Its syscalls tell when each was asked for, and that it was still owed during the last wait.
 */
#pragma once

#include "analysis/path/building.h"

/* Of any syscall. Gives the role to pass at its end, or 0 if that does not matter. */
uint8_t replies__begin_call(struct path_builder *builder, const struct event *begin);
void replies__end_call(struct path_builder *builder, uint8_t role, const struct event *end);

/* A request that wakes a server on this host shows which socket is the other end. */
void replies__waking(struct path_builder *builder, const struct followed_thread *client,
		     const struct followed_thread *server, const struct resource *socket);

void replies__forget(struct path_builder *builder, struct followed_process *process);
