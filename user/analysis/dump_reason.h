/* Why the flight recorder wrote a trace, from the mark that it puts into each dump. */
#pragma once

#include "model/event.h"

/* Of the first dump, where several were merged. Zeroed is none. */
struct dump_reason {
	uint64_t dump_count, ts;
	uint16_t host;
	uint32_t tid;	 /* or 0 */
	uint32_t thread; /* for its owner to find that thread by, later */
	char clause[384];
};

struct dump_sentence {
	char text[1024];
};

/* Takes any instant. Returns whether it was the first dump's mark. */
bool dump_reason__note(struct dump_reason *reason, const struct event *instant);

/* Empty if there was no dump. `label` is that of the thread, and `host` may be NULL. */
struct dump_sentence dump_reason__sentence(const struct dump_reason *reason, const char *label,
					   const char *host, uint64_t start_ns);
