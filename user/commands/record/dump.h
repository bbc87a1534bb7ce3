/* Writes the flight recorder's segments out as one trace, on a thread of its own. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "commands/record/piece_files.h"
#include "formats/perfetto/codec.h"
#include "timeline/input.h"

/* A whole trace in memory. */
struct segment {
	int fd;
	uint64_t end_ns, size;
};

DEFINE_VECTOR(segment_vector, struct segment);

struct dump_request {
	uint64_t from_ns, to_ns; /* after the first, up to the second; 0 is the end */
	uint64_t moment;	 /* of its cause */
	char reason[512];	 /* for the terminal */
	const char *clause; /* the same for the trace, to follow "because"; NULL if `reason` does */
	uint64_t reason_ns; /* when that came about */
	uint32_t tid;	    /* in which thread, or 0 */
};

struct dumper {
	struct piece_files files;
	struct compression compression;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_busy;
	int error;
	struct input_vector inputs;
	struct dump_request request;
};

/* It takes `files` over. Between dumps it holds nothing, so dumper__wait is all the cleanup. */
struct dumper dumper__init(struct piece_files files, struct compression compression);

/* The caller keeps the segments, and may close them at once. */
int dumper__start(struct dumper *dumper, const struct segment_vector *segments,
		  const struct dump_request *request);

/* Waits for the last dump, and gives its error. */
int dumper__wait(struct dumper *dumper);
