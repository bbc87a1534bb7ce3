/*
 * A large host has too many threads for the cache, and waiting for each one's memory in turn would
 * be most of the time of a state and its consumers. This fetches what many events need, at once.
 */
#pragma once

#include "model/state.h"

#define FORESEEN_EVENTS 128

/* It takes no more than FORESEEN_EVENTS, all of the first host. */
void state__foresee(const struct state *state, const struct event *events, size_t count);
