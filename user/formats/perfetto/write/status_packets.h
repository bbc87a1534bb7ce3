/* Packets about the recording itself: its clocks, its gaps, its omissions and its end. */
#pragma once

#include "base/buffer.h"
#include "model/event.h"

int status_packets__clocks(const struct event *event, struct buffer *out);
int status_packets__gap(const struct event *event, const char *suffix, struct buffer *out);
int status_packets__omission(const struct event *event, const char *suffix, struct buffer *out);
int status_packets__end(const struct event *event, struct buffer *out);
