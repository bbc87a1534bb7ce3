#include "base/json_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistr.h>
#include <yajl/yajl_gen.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"

#define MAX_TEXT 8192
#define ASCII_DELETE 0x7f

static void print_escape(FILE *out, uint32_t code)
{
	uint16_t units[2];
	int count = u16_uctomb(units, code, ARRAY_SIZE(units));

	for (int i = 0; i < count; i++)
		fprintf(out, "\\u%04x", units[i]);
}

/* yajl escapes the C0 controls itself, and never splits a character between calls. */
static void print(void *context, const char *text, size_t size)
{
	const struct json *json = context;
	size_t printed = 0;

	for (size_t at = 0; at < size; at++) {
		uint32_t code = (uint8_t)text[at];
		size_t length = code == '<';

		if (code >= ASCII_DELETE)
			length = text__hidden_character(text + at, size - at, &code);
		if (!length)
			continue;
		fwrite(text + printed, 1, at - printed, json->out);
		print_escape(json->out, code);
		printed = at + length;
	}
	fwrite(text + printed, 1, size - printed, json->out);
}

int json__open(struct json *json, FILE *out, bool is_compact)
{
	*json = (struct json){ yajl_gen_alloc(NULL), out };
	if (!json->generator)
		return log__out_of_memory();
	yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
	yajl_gen_config(json->generator, yajl_gen_beautify, !is_compact);
	yajl_gen_config(json->generator, yajl_gen_indent_string, " ");
	return 0;
}

void json__close(struct json *json)
{
	if (json->generator)
		yajl_gen_free(json->generator);
}

int json__write(FILE *out, bool is_compact, json_filler *fill, const void *context)
{
	CLEANUP(json__close) struct json json;
	int error = json__open(&json, out, is_compact);

	if (error)
		return error;
	json__object(&json, NULL);
	error = fill(&json, context);
	json__end_object(&json);
	return error;
}

static void put_string(struct json *json, const char *text)
{
	char clean[MAX_TEXT];

	if (text)
		yajl_gen_string(json->generator, (const unsigned char *)clean,
				text__clean_into(clean, sizeof(clean), text));
}

void json__object(struct json *json, const char *key)
{
	put_string(json, key);
	yajl_gen_map_open(json->generator);
}

void json__end_object(struct json *json)
{
	yajl_gen_map_close(json->generator);
}

void json__array(struct json *json, const char *key)
{
	put_string(json, key);
	yajl_gen_array_open(json->generator);
}

void json__end_array(struct json *json)
{
	yajl_gen_array_close(json->generator);
}

void json__text(struct json *json, const char *key, const char *text)
{
	put_string(json, key);
	put_string(json, text);
	if (!text)
		yajl_gen_null(json->generator);
}

void json__number(struct json *json, const char *key, const char *digits)
{
	put_string(json, key);
	yajl_gen_number(json->generator, digits, strlen(digits));
}

void json__integer(struct json *json, const char *key, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	json__number(json, key, text);
}

void json__signed(struct json *json, const char *key, int64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRId64, value);
	json__number(json, key, text);
}

void json__bool(struct json *json, const char *key, bool value)
{
	put_string(json, key);
	yajl_gen_bool(json->generator, value);
}

void json__real(struct json *json, const char *key, double value, int digits)
{
	char text[40];

	put_string(json, key);
	if (isfinite(value))
		yajl_gen_number(json->generator, text,
				(size_t)snprintf(text, sizeof(text), "%.*g", digits, value));
	else
		yajl_gen_null(json->generator);
}
