/* Serves one trace, and maybe a folder with a Perfetto UI, on loopback. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct site {
	int trace_fd;
	const char *trace_name; /* its path is this after a slash; it needs no escaping */
	const char *ui_origin;	/* the one other origin that may read the trace, or NULL */
	const char *ui_folder;	/* a real path, or NULL */
};

/* Sets `port` if it was 0. Returns the socket, or -errno unprinted. */
int server__listen(uint16_t *port);

/* With no folder it returns once the trace has been fetched. Otherwise it serves until killed. */
int server__run(int listener, const struct site *site);
