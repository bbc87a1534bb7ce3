/* As much of an HTTP request as a server of a few files needs. */
#pragma once

#include <stdbool.h>

#define MAX_REQUEST_BYTES 16384
#define HEADER_VALUE_SIZE 256

struct request {
	char method[16];
	char path[1024]; /* starts with a slash, and has no query */
	char host[HEADER_VALUE_SIZE], origin[HEADER_VALUE_SIZE]; /* empty if absent */
};

bool request__parse(const char *text, struct request *request);

/* A site that points its own name at 127.0.0.1 would otherwise count as our origin. */
bool request__is_for_loopback(const struct request *request);
