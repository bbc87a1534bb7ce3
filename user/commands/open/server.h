/* Serves one trace, and maybe a folder with a Perfetto UI, on loopback. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "commands/open/site.h"

/* The only port on loopback that the UI's content security policy lets it fetch from. */
#define UI_PORT 9001

/* Sets `port` if it was 0. Returns the socket, or -errno unprinted. */
int server__listen(uint16_t *port);

/*
 * With no folder it returns once the trace has been fetched. Otherwise it serves until killed.
 * While the trace has not been fetched, it says what to try.
 */
int server__run(int listener, const struct site *site);
