/* Writes the flight recorder's segments out as one trace, on a thread of its own. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "commands/record/part_files.h"
#include "formats/perfetto/codec.h"

/* A whole trace in memory. */
struct segment {
	int fd;
	uint64_t end_ns, size;
};

struct dump_request {
	uint64_t from_ns, to_ns; /* it holds what is after the one, and up to the other or 0 */
	uint64_t moment;	 /* of its cause */
	char reason[512];
};

/* Set the first two and zero the rest. */
struct dumper {
	struct part_files files;
	struct compression compression;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_busy;
	int error;
	struct buffer inputs;
	struct dump_request request;
};

/* The caller keeps the segments, and may close them at once. */
int dumper__start(struct dumper *dumper, const struct buffer *segments,
		  const struct dump_request *request);

/* Waits for the last dump, and gives its error. */
int dumper__wait(struct dumper *dumper);
