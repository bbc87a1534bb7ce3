/* Joins recordings and other programs' traces into one order of time. */
#pragma once

#include "formats/spool/trace.h"
#include "model/header.h"
#include "model/state.h"

/* A file or a folder, and what the user said of it. */
struct input {
	const char *path;
	int64_t shift_ns;
	int64_t unit_ns; /* 0 for microseconds */
	enum app_clock clock;
	/* If above 0, the file to read, which the caller keeps; `path` then only names it. */
	int fd;
	const char *host;
};

extern const char *const app_clock_names[APP_CLOCKS];

struct timeline;

/* NULL if out of memory. */
struct timeline *timeline__create(void);

/* Adds a file that weft wrote. With `takes_fd` the timeline closes `input->fd`, also on failure. */
int timeline__add_recording(struct timeline *timeline, const struct input *input, bool takes_fd);

/* After the last input, reads what is needed to line them up. */
int timeline__line_up(struct timeline *timeline);

/* All three steps, for open files that weft wrote. timeline/files.h takes any other input. */
int timeline__open(const struct input *inputs, size_t count, struct timeline **timeline);
void timeline__close(struct timeline *timeline);

/* One for each host. */
const struct trace_header *timeline__headers(const struct timeline *timeline);

/* The table of its events' names, which the caller then destroys, after the last play. */
struct names *timeline__take_names(struct timeline *timeline);

/* Those that the latest play left out. */
uint64_t timeline__damaged_chunks(const struct timeline *timeline);

/*
 * Gives every event, with watermarks. It can be called again. `state` is NULL, or else one that has
 * seen no event yet, and takes each before the sink does.
 */
int timeline__play(struct timeline *timeline, struct state *state, struct sink sink);
