/*
 * The text of a JSON file as the parser wants it: UTF-8 with no byte-order mark, and without the
 * trailing commas, NaN and Infinity that real tools write. Nothing moves, so positions stay true.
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
	size_t given;
	bool in_string, in_escape;
	uint64_t line, column; /* of the start of the piece that was given */
};

/* Whether the window, which must be filled, starts like JSON. */
bool json_text__recognises(const struct stream *stream);

int json_text__open(struct json_text *text, struct stream *stream);
void json_text__close(struct json_text *text);

/* Gives the next piece, which is empty at the end. */
int json_text__next(struct json_text *text, const uint8_t **piece, size_t *size);

/* Such as "line 3, column 14", of a byte of the last piece. */
void json_text__locate(const struct json_text *text, size_t index, char place[64]);
