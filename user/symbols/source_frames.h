/* The functions that one instruction is in, innermost first. All but the last are inlined. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define MAX_SOURCE_FRAMES 64

struct source_frame {
	char *function, *file; /* or NULL */
	uint32_t line;	       /* or 0 */
};

/* It owns the texts. A zeroed struct is empty. */
struct source_frames {
	size_t count;
	struct source_frame frames[MAX_SOURCE_FRAMES];
};

static inline void source_frames__free(struct source_frames *frames)
{
	while (frames->count) {
		free(frames->frames[--frames->count].function);
		free(frames->frames[frames->count].file);
	}
}
