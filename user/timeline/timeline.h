/* The source that joins recordings and other programs' traces into one order of time. */
#pragma once

#include "formats/spool/trace.h"
#include "model/header.h"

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

/*
 * Reads what is needed to line the inputs up. `output` is left out of any folder, and may be NULL.
 */
int timeline__open(const struct input *inputs, size_t count, const char *output,
		   struct timeline **timeline);
void timeline__close(struct timeline *timeline);

/* One for each host. */
const struct trace_header *timeline__headers(const struct timeline *timeline);

/* The table of its events' names, which the caller then destroys, after the last play. */
struct names *timeline__take_names(struct timeline *timeline);

/* Those that the latest play left out. */
uint64_t timeline__damaged_chunks(const struct timeline *timeline);

/* Gives every event, with watermarks. It can be called again. */
int timeline__play(struct timeline *timeline, struct sink sink);
