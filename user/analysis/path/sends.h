/* The recent sends of each TCP stream, until the other end has read past them. */
#pragma once

#include <stdbool.h>

#include "analysis/path/askers.h"
#include "base/idmap.h"

struct send {
	uint64_t offset, end_offset, ts;
	uint32_t thread, turn;
	uint16_t host;
	struct askers askers; /* of that thread */
};

/* A zeroed struct is empty. Streams are forgotten a generation at a time, as most have no reader.
 */
struct sends {
	struct idmap young, old;
	size_t young_count;
};

/* Gives 0 or -ENOMEM. */
int sends__add(struct sends *sends, uint64_t stream, struct send send);

/* The send that holds this byte, or NULL. It lasts until the next call, and earlier ones go. */
const struct send *sends__find(struct sends *sends, uint64_t stream, uint64_t offset);

void sends__free(struct sends *sends);
