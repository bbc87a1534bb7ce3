/* The source that gives back a trace's events in time order, in bounded memory. */
#pragma once

#include "model/event.h"
#include "model/header.h"
#include "perfetto/file_reader.h"

struct trace_reader;

/* `name` is for messages. The caller keeps `fd` and `names`. */
int trace_reader__open(int fd, const char *name, struct names *names, struct trace_reader **reader);
void trace_reader__close(struct trace_reader *reader);

/* The first of a list, with one for each host. */
const struct trace_header *trace_reader__header(const struct trace_reader *reader);

/*
 * Returns 1 with an event that is valid until the next call, or 0 at the end. It gives no
 * watermarks, since every event is one. A recording that was cut short has no EVENT_END.
 * A damaged chunk becomes a gap that has no counts.
 */
int trace_reader__next(struct trace_reader *reader, const struct event **event);

struct file_damage trace_reader__damage(const struct trace_reader *reader);
