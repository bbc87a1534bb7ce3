/* The sink that streams events into a Perfetto trace. */
#pragma once

#include "base/util.h"
#include "formats/perfetto/codec.h"
#include "model/header.h"
#include "model/state.h"

struct trace_writer;

/*
 * Writes the hosts' headers before it returns. `name` is for messages. The caller keeps `fd`, and
 * `state`, which has seen no event yet and takes each one before the writer does.
 */
int trace_writer__create(int fd, const char *name, const struct trace_header *headers,
			 struct compression compression, struct state *state,
			 struct trace_writer **writer);
void trace_writer__destroy(struct trace_writer *writer);

/* A watermark also sends off a chunk that has grown old. EVENT_END waits for the disk. */
struct sink trace_writer__sink(struct trace_writer *writer);

/* Writes what is left, for a stream that ends without EVENT_END. */
int trace_writer__flush(struct trace_writer *writer);

/* The file's size once what waits is written, by the compression so far. For the sink's thread. */
uint64_t trace_writer__expected_size(struct trace_writer *writer);

/* Bytes in the file, and bytes before compression. Any thread may call these. */
uint64_t trace_writer__size(struct trace_writer *writer);
uint64_t trace_writer__plain_size(struct trace_writer *writer);

/* The viewer holds the expanded file and about this much for each event, in a 4 GiB space. */
#define VIEWER_BYTES_PER_EVENT 100
#define VIEWER_COMFORT_BYTES (2 * GIB)

static inline bool is_too_big_for_viewer(uint64_t plain_bytes, uint64_t events)
{
	return plain_bytes + events * VIEWER_BYTES_PER_EVENT >= VIEWER_COMFORT_BYTES;
}
