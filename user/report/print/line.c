#include "report/print/line.h"

#include "base/clock.h"
#include "base/text.h"

#define MAX_DIGITS 24
#define ASCII_DELETE 0x7f

static const char digits[] = "0123456789abcdef";

static inline void put_digits(struct line *line, uint64_t number, unsigned int base, size_t least)
{
	char text[MAX_DIGITS];
	size_t count = 0;

	do {
		text[sizeof(text) - ++count] = digits[number % base];
		number /= base;
	} while (number || count < least);
	line__bytes(line, text + sizeof(text) - count, count);
}

void line__padded(struct line *line, uint64_t number, size_t least_digits)
{
	put_digits(line, number, 10, least_digits);
}

void line__signed(struct line *line, int64_t number)
{
	if (number < 0)
		line__put(line, "-");
	line__unsigned(line, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void line__hex(struct line *line, uint64_t number)
{
	if (number)
		line__put(line, "0x");
	put_digits(line, number, 16, 1);
}

void line__octal(struct line *line, uint64_t number)
{
	line__put(line, "0");
	put_digits(line, number, 8, 2);
}

/* Two digits at least: 250 ns, 1.5 us, 12 us. */
void line__duration(struct line *line, uint64_t ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	uint64_t tenths = ns * 10;
	size_t unit = 0;

	for (; unit < 3 && tenths >= 10000; unit++)
		tenths /= 1000;
	line__unsigned(line, tenths / 10);
	if (unit && tenths < 100) {
		line__put(line, ".");
		line__unsigned(line, tenths % 10);
	}
	line__put(line, units[unit]);
}

static void put_escape(struct line *line, uint8_t byte)
{
	if (byte == '\n') {
		line__put(line, "\\n");
	} else if (byte == '\t') {
		line__put(line, "\\t");
	} else if (byte == '"' || byte == '\\') {
		line__put(line, byte == '"' ? "\\\"" : "\\\\");
	} else {
		line__put(line, "\\x");
		put_digits(line, byte, 16, 2);
	}
}

/* A trace holds a byte that is no part of a character as \xNN already. */
static bool is_stray_byte(const char *text)
{
	return text[1] == 'x' && text[2] && strchr(digits + 8, text[2]) && text[3] &&
	       strchr(digits, text[3]);
}

void line__escaped(struct line *line, const char *text, char closer)
{
	size_t size = strlen(text), written = 0;

	for (size_t at = 0; at < size; at++) {
		uint8_t byte = (uint8_t)text[at];
		size_t length = byte < ' ' || text[at] == closer;
		uint32_t code;

		if (byte == '\\')
			length = !is_stray_byte(text + at);
		else if (byte >= ASCII_DELETE)
			length = text__hidden_character(text + at, size - at, &code);
		if (!length)
			continue;
		line__bytes(line, text + written, at - written);
		for (written = at; written < at + length; written++)
			put_escape(line, (uint8_t)text[written]);
		at = written - 1;
	}
	line__bytes(line, text + written, size - written);
}

void line__quoted(struct line *line, const char *text)
{
	line__put(line, "\"");
	line__escaped(line, text, '"');
	line__put(line, "\"");
}
