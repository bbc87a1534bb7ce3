/* A writer of one host's trace, with the state that it needs. */
#pragma once

#include "formats/perfetto/write/writer.h"

struct trace_file {
	struct state *state;
	struct trace_writer *writer;
	struct sink sink;
};

/* It aborts on failure, so that tests, fuzzers and the benchmark can all use it. */
static inline struct trace_file trace_file__open(int fd, const struct trace_header *header,
						 struct compression compression)
{
	struct trace_file file = { .state = state__create(1) };

	if (!file.state ||
	    trace_writer__create(fd, "trace", header, compression, file.state, &file.writer))
		abort();
	file.sink = state__sink(file.state, trace_writer__sink(file.writer));
	return file;
}

static inline void trace_file__close(struct trace_file *file)
{
	trace_writer__destroy(file->writer);
	state__destroy(file->state);
}
