/* The formats that a timeline can be written in, behind one table. */
#pragma once

#include "formats/perfetto/codec.h"
#include "model/header.h"
#include "model/state.h"

/* Puts events of its own into the sink, before each one that is exported. Zeroed, it adds none. */
struct additions {
	int (*put_before)(void *context, const struct event *event, const struct sink *sink);
	void *context;
};

struct export_target {
	int fd;
	const char *name;
	struct compression compression; /* JSON is gzipped unless this is none */
	bool blocked_stacks;
	struct additions additions;
	bool is_cut;
};

struct export_format {
	/*
	 * Sets the sink's context, to be destroyed either way. `headers` last until `finish` has
	 * run, and so does `state`, which takes each event before the sink does.
	 */
	int (*create)(const struct export_target *target, const struct trace_header *headers,
		      struct state *state, struct sink *sink);
	/* Writes what is left, and warns if the viewer could not open it. */
	int (*finish)(void *context, uint64_t event_count);
	void (*destroy)(void *context);
	bool holds_stacks; /* and nothing else */
};

extern const struct export_format perfetto_format, chrome_format, folded_format, svg_format,
	pprof_format;

#define HOW_TO_CUT "cut a piece out with `weft convert` and --from, --to, --phase or -p"
