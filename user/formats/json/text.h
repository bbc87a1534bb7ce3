/*
 * The text of a JSON file as the parser wants it: UTF-8 with no byte-order mark, and without the
 * trailing commas, NaN and Infinity that real tools write. Those are overwritten in place, so
 * that an error names the right line and column.
 */
#pragma once

#include "base/stream.h"

struct json_text {
	struct stream *stream;
	enum {
		TEXT_UTF8,
		TEXT_UTF16_LITTLE,
		TEXT_UTF16_BIG
	} encoding;
	struct buffer text;
	size_t given; /* the size of the last piece, which is at the start of `text` */
	bool in_string, in_escape;
	uint64_t line, column; /* where the last piece starts */
};

/* Whether the window, which must be filled, starts like JSON. */
bool json_text__recognises(const struct stream *stream);

int json_text__open(struct json_text *text, struct stream *stream);
void json_text__close(struct json_text *text);

/* Gives the next piece, which is empty at the end. */
int json_text__next(struct json_text *text, const uint8_t **piece, size_t *size);

/* Writes where byte `index` of the last piece is in the file, as in "line 3, column 14". */
void json_text__locate(const struct json_text *text, size_t index, char place[64]);
