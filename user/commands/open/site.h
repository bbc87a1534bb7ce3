/* What the server offers, and its answer to one HTTP request. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct site {
	int trace_fd;
	uint16_t port;
	const char *trace_path; /* the secret that lets a client read it; it needs no escaping */
	const char *ui_origin;	/* the one other origin that may read the trace, or NULL */
	const char *ui_folder;	/* a real path, or NULL */
};

/* Reads a request from the socket and answers it. Returns whether the client fetched the trace. */
bool site__answer(const struct site *site, int client);
