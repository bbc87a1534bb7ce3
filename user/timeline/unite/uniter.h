/*
 * Makes one story of the recordings of one host: what several saw is told once, and a traced
 * thread takes the place of untraced time. Two recorders see an event a moment apart, since the
 * kernel runs their programs one after the other, and never with another of that thread between.
 */
#pragma once

#include "model/event.h"

struct uniter;

/* With `labels_targets`, each recording's metrics of its own targets are kept apart. */
struct uniter *uniter__create(uint16_t host, bool labels_targets, struct sink sink);
void uniter__destroy(struct uniter *uniter);

/* Events come in time order. These give the sink's first result that is not 0. */
int uniter__put(struct uniter *uniter, uint32_t recording, const struct event *event);

/* The recording sees no more: what only it saw ends here. It may come back. */
int uniter__leave(struct uniter *uniter, uint32_t recording, uint64_t ts);

uint64_t uniter__last_ts(const struct uniter *uniter);
