/* Gives back a trace's events in time order, in bounded memory. */
#pragma once

#include "base/util.h"
#include "formats/perfetto/read/chunk_queue.h"
#include "model/header.h"
#include "model/spill.h"
#include "model/state.h"

/* The most that waiting events take in memory. Any more go to a temporary file. */
#define READING_BUDGET_BYTES (128 * MIB)

struct trace_reader;

/* `name` is for messages. The caller keeps `fd` and `names`. */
int trace_reader__open(int fd, const char *name, struct names *names, struct trace_reader **reader);
void trace_reader__close(struct trace_reader *reader);

/* Before the first event: it is one of so many that share the budget, and `spill`. */
void trace_reader__share_memory(struct trace_reader *reader, struct spill *spill, size_t readers);

/* Before the first event: it decodes on `pool`, which the caller keeps. NULL means no threads. */
void trace_reader__share_threads(struct trace_reader *reader, struct decode_pool *pool);

/* Likewise: it keeps no descriptor or buffer between chunks, so it cannot read ahead. See
 * file_reader__let_go. */
int trace_reader__let_go(struct trace_reader *reader, const char *path, int fd);

/* Its threads use `names` between events. After this they do not, until the next is asked for. */
void trace_reader__settle(struct trace_reader *reader);

/* The first of a list, with one for each host. */
const struct trace_header *trace_reader__header(const struct trace_reader *reader);

/* It has followed every event that was given. Consumers may claim slots before the first. */
struct state *trace_reader__state(const struct trace_reader *reader);

/*
 * Returns 1 with an event that is valid until the next call, or 0 at the end. It gives no
 * watermarks, since every event is one. A recording that was cut short has no EVENT_END.
 * A damaged chunk becomes a gap that has no counts.
 */
int trace_reader__next(struct trace_reader *reader, const struct event **event);

/*
 * An event that a piece holds from after its end is given the end's time. This is the time that
 * the last event had in the whole recording.
 */
uint64_t trace_reader__uncut_ts(const struct trace_reader *reader, const struct event *event);

/*
 * Where the file says that it ends, or 0 until that is read. EVENT_END comes later than this if the
 * writer has moved a tie past it.
 */
uint64_t trace_reader__declared_end(const struct trace_reader *reader);

struct file_damage trace_reader__damage(const struct trace_reader *reader);
