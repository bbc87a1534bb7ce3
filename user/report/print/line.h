/* Text that is put together without printf, since a busy program makes millions of lines. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"

/* A zeroed struct is empty. After a failure to grow, the text has holes. */
struct line {
	struct buffer text;
	bool is_out_of_memory;
};

static inline void line__bytes(struct line *line, const char *bytes, size_t size)
{
	void *space = buffer__extend(&line->text, size);

	if (space)
		memcpy(space, bytes, size);
	else
		line->is_out_of_memory = true;
}

/* Only for weft's own words. */
static inline void line__put(struct line *line, const char *text)
{
	line__bytes(line, text, strlen(text));
}

/* With zeroes in front, up to `least_digits`. */
void line__padded(struct line *line, uint64_t number, size_t least_digits);
void line__signed(struct line *line, int64_t number);
void line__hex(struct line *line, uint64_t number);
void line__octal(struct line *line, uint64_t number);
void line__duration(struct line *line, uint64_t ns);

static inline void line__unsigned(struct line *line, uint64_t number)
{
	line__padded(line, number, 1);
}

/* A user's text. What a terminal would obey is escaped, as is `closer`, which ends the text. */
void line__escaped(struct line *line, const char *text, char closer);
void line__quoted(struct line *line, const char *text);
