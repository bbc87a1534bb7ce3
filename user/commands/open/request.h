/* As much of an HTTP request as a server of a few files needs. */
#pragma once

#include <stdbool.h>

#define MAX_REQUEST_BYTES 16384

struct request {
	char method[16];
	char path[1024];	     /* starts with a slash, and has no query */
	char host[256], origin[256]; /* empty if absent */
};

bool request__parse(const char *text, struct request *request);

/* A site that points its own name at 127.0.0.1 would otherwise count as our origin. */
bool request__is_for_loopback(const struct request *request);
