#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/util.h"

#define ESCAPE_LENGTH 4

static bool is_hidden(uint32_t code)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{ 0x0000, 0x001f },   /* C0 controls */
		{ 0x007f, 0x009f },   /* delete, and C1 controls */
		{ 0x00ad, 0x00ad },   /* soft hyphen */
		{ 0x034f, 0x034f },   /* grapheme joiner */
		{ 0x061c, 0x061c },   /* Arabic letter mark */
		{ 0x115f, 0x1160 },   /* Hangul fillers */
		{ 0x180e, 0x180e },   /* Mongolian vowel separator */
		{ 0x200b, 0x200f },   /* zero-width characters, and marks of direction */
		{ 0x2028, 0x202e },   /* line and paragraph separators, embeddings and overrides */
		{ 0x2060, 0x206f },   /* word joiner, invisible operators and isolates */
		{ 0x3164, 0x3164 },   /* Hangul filler */
		{ 0xfeff, 0xfeff },   /* byte order mark */
		{ 0xffa0, 0xffa0 },   /* half-width Hangul filler */
		{ 0xfff9, 0xfffb },   /* interlinear annotations */
		{ 0x1bca0, 0x1bca3 }, /* shorthand controls */
		{ 0x1d173, 0x1d17a }, /* musical controls */
		{ 0xe0000, 0xe007f }, /* tags */
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && code >= ranges[i].first; i++)
		if (code <= ranges[i].last)
			return true;
	return false;
}

size_t text__hidden_character(const char *bytes, size_t size, uint32_t *code)
{
	int length = u8_mbtoucr(code, (const uint8_t *)bytes, size);

	return length > 0 && is_hidden(*code) ? (size_t)length : 0;
}

/* How many bytes at the start are whole, valid characters. */
static size_t valid_length(const char *bytes, size_t size)
{
	const char *stray = (const char *)u8_check((const uint8_t *)bytes, size);

	return stray ? (size_t)(stray - bytes) : size;
}

static size_t clean(char *out, size_t capacity, const char *bytes, size_t size)
{
	size_t written = 0, at = 0;

	for (;;) {
		size_t length = valid_length(bytes + at, MIN(size - at, capacity - 1 - written));

		memcpy(out + written, bytes + at, length);
		written += length;
		at += length;
		/* A character that did not fit is never escaped, since an escape is no shorter. */
		if (at == size || written + ESCAPE_LENGTH >= capacity)
			break;
		written += (size_t)snprintf(out + written, ESCAPE_LENGTH + 1, "\\x%02x",
					    (uint8_t)bytes[at++]);
	}
	out[written] = '\0';
	return written;
}

size_t text__clean(char *out, const char *bytes, size_t size)
{
	return clean(out, CLEAN_SIZE(size), bytes, strnlen(bytes, size));
}

size_t text__clean_into(char *out, size_t capacity, const char *text)
{
	return clean(out, capacity, text, strlen(text));
}

char *text__keep_end(char *out, size_t capacity, const char *text)
{
	size_t length = strlen(text);
	const char *end = text;

	if (length >= capacity)
		end += length - (capacity - sizeof("..."));
	while (end > text && *end && u8_mblen((const uint8_t *)end, strlen(end)) < 0)
		end++;
	snprintf(out, capacity, "%s%s", end > text ? "..." : "", end);
	return out;
}

size_t text__clean_size(const char *text)
{
	size_t size = strlen(text), needed = size + 1;

	for (size_t at = 0; (at += valid_length(text + at, size - at)) < size; at++)
		needed += ESCAPE_LENGTH - 1;
	return needed;
}

static size_t print_up_to(FILE *out, const uint8_t *at, size_t max_width)
{
	size_t size = strlen((const char *)at), width = 0;

	while (size) {
		ucs4_t code;
		int decoded = u8_mbtoucr(&code, at, size);
		bool is_plain = decoded > 0 && !is_hidden(code);
		size_t length = is_plain ? (size_t)decoded : 1;
		size_t columns = is_plain ? (size_t)uc_width(code, "UTF-8") : ESCAPE_LENGTH;

		if (width + columns > max_width)
			break;
		width += columns;
		if (out && is_plain)
			fwrite(at, 1, length, out);
		else if (out)
			fprintf(out, "\\x%02x", at[0]);
		at += length;
		size -= length;
	}
	return width;
}

size_t text__print(FILE *out, const char *text, size_t max_width)
{
	size_t width;

	if (!max_width || print_up_to(NULL, (const uint8_t *)text, SIZE_MAX) <= max_width)
		return print_up_to(out, (const uint8_t *)text, SIZE_MAX);
	width = print_up_to(out, (const uint8_t *)text, max_width - 1);
	if (out)
		fputs("\u2026", out);
	return width + 1;
}
