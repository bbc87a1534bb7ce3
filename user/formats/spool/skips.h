/* Counts what an import leaves out, by reason. */
#pragma once

#include <stdint.h>

#define MAX_SKIP_REASONS 48

struct app_skip {
	const char *what;
	uint64_t count;
};

/* `what` is a constant, since reasons are told apart by address. A zeroed array is empty. */
void skips__add(struct app_skip skips[MAX_SKIP_REASONS], const char *what);
