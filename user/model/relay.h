/* Takes one host's events, and gives them to a state's sink on another thread, in batches. */
#pragma once

#include "model/state.h"

struct relay;

/* `sink` follows `state`, and interns no name. NULL if out of memory. */
struct relay *relay__create(const struct state *state, struct sink sink);
void relay__destroy(struct relay *relay);

/* An error of the sink comes back late. */
struct sink relay__sink(struct relay *relay);

/* Waits until the sink has had every event. The state is then the caller's, until its next one. */
int relay__drain(struct relay *relay);
