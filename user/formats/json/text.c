#include "formats/json/text.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistr.h>

#include "base/log.h"
#include "base/util.h"

#define PIECE_BYTES MIB
#define MAX_UTF8_LENGTH 4

static bool is_space(uint8_t byte)
{
	return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

bool json_text__recognises(const struct stream *stream)
{
	const uint8_t *at = stream->window.data, *end = at + MIN(stream->window.size, 4 * KIB);

	/*
	 * A Perfetto file starts with the byte of a line feed and a length, which can be the byte
	 * of a bracket. Unlike JSON, it has control bytes soon after.
	 */
	if (end - at > 2 && at[0] == '\n')
		for (const uint8_t *byte = at; byte < at + MIN(end - at, 64); byte++)
			if (*byte && *byte < ' ' && !is_space(*byte))
				return false;
	/* Skip white space, a byte-order mark and the zero bytes of wide encodings. */
	while (at < end &&
	       (is_space(*at) || !*at || *at >= 0xfe || *at == 0xef || *at == 0xbb || *at == 0xbf))
		at++;
	return at < end && (*at == '{' || *at == '[');
}

int json_text__open(struct json_text *text, struct stream *stream)
{
	/* JSON starts with ASCII or a byte-order mark, so four bytes tell its encoding. */
	uint8_t start[4] = { 1, 1, 1, 1 };
	size_t mark = 0;

	*text = (struct json_text){ .stream = stream, .line = 1, .column = 1 };
	memcpy(start, stream->window.data, MIN(stream->window.size, sizeof(start)));
	if ((!start[0] && !start[1]) || (!start[2] && !start[3]))
		return log__fail(ENOTSUP, "%s is encoded as UTF-32; save it as UTF-8",
				 stream->name);
	if (start[0] == 0xff || !start[1])
		text->encoding = TEXT_UTF16_LITTLE;
	else if (start[0] == 0xfe || !start[0])
		text->encoding = TEXT_UTF16_BIG;
	if (start[0] >= 0xfe)
		mark = 2;
	else if (memcmp(start, "\xef\xbb\xbf", 3) == 0)
		mark = 3;
	stream__skip(stream, MIN(mark, stream->window.size));
	return 0;
}

void json_text__close(struct json_text *text)
{
	buffer__free(&text->text);
}

/*
 * Appends the window to the text as UTF-8, and returns the bytes used. It goes by characters
 * because u16_to_u8 refuses a lone surrogate, which u16_mbtouc reads as U+FFFD. An odd last byte is
 * dropped.
 */
static size_t transcode(struct json_text *text)
{
	const struct stream *stream = text->stream;
	const uint16_t *units = (const uint16_t *)stream->window.data;
	size_t count = stream->window.size / sizeof(*units), at = 0;
	/* The last unit waits for the next read, which may hold the rest of its character. */
	size_t waiting = stream->has_ended ? 0 : 1;
	bool is_big = text->encoding == TEXT_UTF16_BIG;
	uint8_t *out = text->text.data + text->text.size;

	while (at + waiting < count) {
		uint16_t first = units[at], second = at + 1 < count ? units[at + 1] : 0;
		uint16_t pair[] = { is_big ? be16toh(first) : le16toh(first),
				    is_big ? be16toh(second) : le16toh(second) };
		ucs4_t code;

		at += (size_t)u16_mbtouc(&code, pair, ARRAY_SIZE(pair));
		out += u8_uctomb(out, code, MAX_UTF8_LENGTH);
	}
	text->text.size = (size_t)(out - text->text.data);
	return stream->has_ended ? stream->window.size : at * sizeof(*units);
}

/* Overwrites NaN or an infinity with an empty string and spaces. Returns the bytes to step over. */
static size_t blank_word(uint8_t *at, size_t size)
{
	static const char *const words[] = { "NaN", "Infinity", "-Infinity" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		size_t length = strlen(words[i]);

		if (size >= length && memcmp(at, words[i], length) == 0) {
			memset(at, ' ', length);
			at[0] = at[1] = '"';
			return length;
		}
	}
	return 1;
}

/*
 * Blanks trailing commas, NaN and infinities. Returns how many bytes are ready for the parser. The
 * last comma is held back, because only the next read shows whether it is a trailing one.
 */
static size_t repair(struct json_text *text)
{
	uint8_t *bytes = text->text.data, *open_comma = NULL;
	size_t size = text->text.size, last_comma = 0;

	for (size_t i = 0; i < size; i++) {
		uint8_t byte = bytes[i];

		if (text->in_string) {
			text->in_string = text->in_escape || byte != '"';
			text->in_escape = !text->in_escape && byte == '\\';
		} else if (byte == ',') {
			open_comma = bytes + (last_comma = i);
		} else if (!is_space(byte)) {
			if (open_comma && (byte == ']' || byte == '}'))
				*open_comma = ' ';
			if (byte == 'N' || byte == 'I' || byte == '-')
				i += blank_word(bytes + i, size - i) - 1;
			text->in_string = byte == '"';
			open_comma = NULL;
		}
	}
	if (text->stream->has_ended || !last_comma)
		return size;
	text->in_string = text->in_escape = false;
	return last_comma;
}

static void advance(const uint8_t *bytes, size_t size, uint64_t *line, uint64_t *column)
{
	*column += size;
	for (const uint8_t *at = bytes;
	     size && (at = memchr(at, '\n', size - (size_t)(at - bytes))); at++) {
		++*line;
		*column = size - (size_t)(at - bytes);
	}
}

int json_text__next(struct json_text *text, const uint8_t **piece, size_t *size)
{
	struct stream *stream = text->stream;
	int error = stream__fill(stream, PIECE_BYTES);

	if (error || !buffer__reserve(&text->text, 2 * stream->window.size))
		return error ? error : log__out_of_memory();
	advance(text->text.data, text->given, &text->line, &text->column);
	text->text.size -= text->given;
	memmove(text->text.data, text->text.data + text->given, text->text.size);
	if (text->encoding == TEXT_UTF8)
		buffer__append(&text->text, stream->window.data, stream->window.size);
	stream__skip(stream, text->encoding == TEXT_UTF8 ? stream->window.size : transcode(text));
	*size = text->given = repair(text);
	*piece = text->text.data;
	return 0;
}

void json_text__locate(const struct json_text *text, size_t index, char place[64])
{
	uint64_t line = text->line, column = text->column;

	advance(text->text.data, MIN(index, text->given), &line, &column);
	snprintf(place, 64, "line %" PRIu64 ", column %" PRIu64, line, column);
}
