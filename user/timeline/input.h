/* One input of a merge, as the user names it. */
#pragma once

#include "base/vector.h"
#include "formats/spool/trace.h"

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

DEFINE_VECTOR(input_vector, struct input);

extern const char *const app_clock_names[APP_CLOCKS];
