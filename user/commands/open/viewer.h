/* Hands a trace to the Perfetto UI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct viewer_options {
	const char *trace;
	const char *ui; /* a folder or a URL */
	uint16_t port;	/* or 0 */
	bool no_browser;
};

#define PUBLIC_UI "https://ui.perfetto.dev"

int viewer__open(const struct viewer_options *options);
