/* Serves one trace, and maybe a folder with a Perfetto UI, on loopback. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The only port on loopback that the UI's content security policy lets it fetch from. */
#define UI_PORT 9001

struct site {
	int trace_fd;
	uint16_t port;
	const char *trace_path; /* the secret that lets a client read it; it needs no escaping */
	const char *ui_origin;	/* the one other origin that may read the trace, or NULL */
	const char *ui_folder;	/* a real path, or NULL */
};

/* Sets `port` if it was 0. Returns the socket, or -errno unprinted. */
int server__listen(uint16_t *port);

/*
 * With no folder it returns once the trace has been fetched. Otherwise it serves until killed.
 * While the trace has not been fetched, it says what to try.
 */
int server__run(int listener, const struct site *site);
