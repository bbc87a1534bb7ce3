/* The records that wait in each stream, and their cutting into windows. One thread uses it. */
#pragma once

#include "base/tournament.h"
#include "live/capture/window.h"

/* A copy of what one delivery brought, or of a part of that. */
struct segment {
	struct segment *next_spent;
	uint32_t stream;
	size_t size;
};

struct queued_stretch {
	struct stretch stretch;
	uint64_t last_turn;
	struct queued_stretch *next;
	struct segment *ends; /* the segment whose last it is, or NULL */
};

struct stretch_list {
	struct queued_stretch *first, *last;
};

struct stream {
	struct stretch_list waiting;
	struct queued_stretch *unopened; /* the first that no window has reached */
};

struct streams {
	uint32_t count;
	struct stream *all;
	struct tournament oldest; /* by the first turn of each one's unopened stretch */
	uint64_t base_turn;
	uint32_t active_count;
	uint64_t open_from; /* the earliest turn that the opened stretches may have left */
};

/*
 * Copies records into a segment, for the caller to free, and adds its stretches to `list`. The
 * segment may hold only the first of them. `model` gives each stretch's kind and CPU, and has the
 * stream's latest turn, which this moves on. NULL if out of memory. Any thread may call it.
 */
struct segment *segment__create(const uint8_t *records, size_t size, struct stretch *model,
				struct stretch_list *list);

void stretch_list__move(struct stretch_list *from, struct stretch_list *to);

/* Gives 0 or -ENOMEM. */
int streams__init(struct streams *streams, uint32_t count);
void streams__free(struct streams *streams);

/* Takes the stretches from `list`. streams__rank must follow before the next cut. */
void streams__add(struct streams *streams, uint32_t index, struct stretch_list *list);
void streams__rank(struct streams *streams);

/*
 * Cuts the next window, which ends by `until`, and adds the segments that it finishes to `spent`.
 * Returns 1, or 0 if no record is that old, or -ENOMEM.
 */
int streams__cut(struct streams *streams, uint64_t until, struct window *window,
		 struct segment **spent);
