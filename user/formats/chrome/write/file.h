/* A file of Chrome trace events: its envelope, its compression and the fields that all share. */
#pragma once

#include "base/json_writer.h"
#include "formats/format.h"

struct chrome_row {
	uint64_t pid, tid;
};

struct chrome_file {
	struct json json;
	const char *name;
	FILE *stream;
	struct gzFile_s *file;
	uint64_t base_ns, size;
};

/* The file must be closed either way, and must not move. */
int chrome_file__open(struct chrome_file *file, const struct export_target *target,
		      uint64_t start_ns);
int chrome_file__finish(struct chrome_file *file);
void chrome_file__close(struct chrome_file *file);

/* Between these two, the caller adds the event's other fields. `name` may be NULL. */
void chrome_file__begin(struct chrome_file *file, const char *phase, struct chrome_row row,
			uint64_t ts, const char *name);
void chrome_file__end(struct chrome_file *file);

/* `what` is process_name or thread_name. */
void chrome_file__name(struct chrome_file *file, const char *what, struct chrome_row row,
		       const char *name);
