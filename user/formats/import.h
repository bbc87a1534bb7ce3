/* Recognises a file by its content, and imports any that weft did not write. */
#pragma once

#include "base/stream.h"
#include "formats/spool/trace.h"

enum file_kind {
	FILE_UNKNOWN,
	FILE_WEFT,
	FILE_PERFETTO,
	FILE_JSON,
};

/* Consumes nothing. Returns the kind, or an error that it has printed. */
int import__recognise(struct stream *stream);

/*
 * `unit_ns` is that of Chrome JSON's times. These print any failure. The caller destroys the trace
 * either way.
 */
int import__read(struct stream *stream, enum file_kind kind, int64_t unit_ns,
		 struct app_trace **trace);

/* Reads a Spark log that is split over these files, in this order. */
int import__read_log(const char *const *paths, size_t count, const char *name,
		     struct app_trace **trace);
