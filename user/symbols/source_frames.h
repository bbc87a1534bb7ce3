/* The functions that one instruction is in, innermost first. All but the last are inlined. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define MAX_SOURCE_FRAMES 128

struct source_frame {
	char *function, *file; /* or NULL */
	uint32_t line;	       /* or 0 */
};

/* It owns the texts. A zeroed struct is empty. */
struct source_frames {
	size_t count;
	struct source_frame frames[MAX_SOURCE_FRAMES];
};

static inline void source_frames__drop_last(struct source_frames *frames)
{
	free(frames->frames[--frames->count].function);
	free(frames->frames[frames->count].file);
}

/* Gives the new outermost frame. When all are taken, it replaces the last, an inlined one. */
static inline struct source_frame *source_frames__add(struct source_frames *frames,
						      struct source_frame frame)
{
	if (frames->count == MAX_SOURCE_FRAMES)
		source_frames__drop_last(frames);
	frames->frames[frames->count] = frame;
	return &frames->frames[frames->count++];
}

static inline void source_frames__free(struct source_frames *frames)
{
	while (frames->count)
		source_frames__drop_last(frames);
}
