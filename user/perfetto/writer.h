/* The sink that streams events into a Perfetto trace. */
#pragma once

#include "model/event.h"
#include "model/header.h"
#include "perfetto/codec.h"

struct trace_writer;

/* Writes the header before it returns. `name` is for messages. The caller keeps `fd`. */
int trace_writer__create(int fd, const char *name, const struct trace_header *header,
			 struct compression compression, struct trace_writer **writer);
void trace_writer__destroy(struct trace_writer *writer);

/* A watermark also sends off a chunk that has grown old. EVENT_END waits for the disk. */
struct sink trace_writer__sink(struct trace_writer *writer);

/* Writes what is left, for a source that ends without EVENT_END. */
int trace_writer__flush(struct trace_writer *writer);

/* Bytes in the file, and bytes before compression. Any thread may call these. */
uint64_t trace_writer__size(struct trace_writer *writer);
uint64_t trace_writer__plain_size(struct trace_writer *writer);
