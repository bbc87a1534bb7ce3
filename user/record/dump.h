/* Writes the flight recorder's segments out as one trace, on a thread of its own. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "perfetto/codec.h"
#include "record/part_files.h"

/* A whole trace in memory. */
struct segment {
	int fd;
	uint64_t end_ns, size;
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
	uint64_t from_ns;
	char reason[512];
};

/* Dumps what is after `from_ns`. The caller keeps the segments, and may close them at once. */
int dumper__start(struct dumper *dumper, const struct buffer *segments, uint64_t from_ns,
		  const char *reason);

/* Waits for the last dump, and gives its error. */
int dumper__wait(struct dumper *dumper);
