/*
 * Makes one story of the recordings of one host: what several saw is told once, and a traced
 * thread takes the place of untraced time. Two recorders see an event a moment apart, since the
 * kernel runs their programs one after the other, and never with another of that thread between.
 */
#pragma once

#include "model/state.h"

struct uniter;

/* All hosts share the one slot. */
struct state_slot uniter__claim(struct state *state);

/*
 * `sink` has to give each event to `state`, which the caller keeps. With `labels_targets`, each
 * recording's metrics of its own targets are kept apart.
 */
struct uniter *uniter__create(struct state *state, struct state_slot slot, uint16_t host,
			      bool labels_targets, struct sink sink);
void uniter__destroy(struct uniter *uniter);

/* Events come in time order. These give the sink's first result that is not 0. */
int uniter__put(struct uniter *uniter, uint32_t recording, const struct event *event);

/* The recording sees no more: what only it saw ends here. It may come back. */
int uniter__leave(struct uniter *uniter, uint32_t recording, uint64_t ts);
