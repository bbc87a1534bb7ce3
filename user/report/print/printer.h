/* Prints each syscall of a stream of events as it ends, and says where calls were lost. */
#pragma once

#include <stdio.h>

#include "base/vector.h"
#include "model/header.h"
#include "model/state.h"

/* A zeroed struct chooses every call. The caller keeps what it points to. */
struct print_options {
	bool json, only_failed;
	bool is_live; /* then a call that lasts long is also printed while it goes on */
	struct u32_vector pids, tids;
	uint64_t min_duration_ns;
	uint64_t from_ns, to_ns; /* from the trace's start */
	const char *phase;	 /* a glob */
	/* Is given a name without "sys_". May be NULL. */
	bool (*wants_name)(const void *context, const char *name, bool is_arm64);
	const void *context;
};

struct print_totals {
	uint64_t calls, printed;
	uint64_t incomplete; /* of those printed, the ones with an argument that was not recorded */
	uint64_t lost_calls, lost_results;
	bool has_uncounted_loss, found_phase, found_pid, found_tid;
};

struct printer;

/* `state` has seen no event yet, and takes each before the sink does. NULL if out of memory. */
struct printer *printer__create(const struct print_options *options,
				const struct trace_header *headers, struct state *state, FILE *out);
void printer__destroy(struct printer *printer);

struct sink printer__sink(struct printer *printer);

/* After the last event: prints the calls that are still open. */
int printer__finish(struct printer *printer);

const struct print_totals *printer__totals(const struct printer *printer);
