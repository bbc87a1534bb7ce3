#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define ESCAPE_LENGTH 4

/* The length of the character at `bytes`, or 0 if none starts there. */
static size_t character_length(const uint8_t *bytes, size_t size)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

static size_t clean(char *out, size_t capacity, const char *bytes, size_t size)
{
	size_t written = 0;

	for (size_t at = 0; at < size;) {
		size_t length = character_length((const uint8_t *)bytes + at, size - at);

		if (written + (length ? length : ESCAPE_LENGTH) >= capacity)
			break;
		if (!length)
			written += (size_t)snprintf(out + written, ESCAPE_LENGTH + 1, "\\x%02x",
						    (uint8_t)bytes[at++]);
		while (length--)
			out[written++] = bytes[at++];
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

size_t text__clean_size(const char *text)
{
	size_t size = strlen(text), needed = size + 1;

	for (size_t at = 0; at < size;) {
		size_t length = character_length((const uint8_t *)text + at, size - at);

		needed += length ? 0 : ESCAPE_LENGTH - 1;
		at += length ? length : 1;
	}
	return needed;
}

static size_t print_up_to(FILE *out, const uint8_t *at, size_t max_width)
{
	size_t size = strlen((const char *)at), width = 0;

	while (size) {
		size_t length = character_length(at, size);
		/* C0 and C1 controls, and delete. */
		bool is_plain =
			length && at[0] >= ' ' && at[0] != 0x7f && !(at[0] == 0xc2 && at[1] < 0xa0);

		if (width + (is_plain ? 1 : ESCAPE_LENGTH) > max_width)
			break;
		width += is_plain ? 1 : ESCAPE_LENGTH;
		length = is_plain ? length : 1;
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
