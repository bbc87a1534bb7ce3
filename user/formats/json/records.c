#include "formats/json/records.h"

#include <errno.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/arena.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "base/vector.h"
#include "formats/json/text.h"

#define MAX_PATH 512
#define MAX_KEPT_TEXT (8 * KIB)
#define MAX_TOKEN_BYTES (16 * MIB)
/* A record past these sizes keeps no more items of arrays, then nothing nested, then is refused. */
#define ARRAYS_UNTIL_BYTES MIB
#define NESTED_UNTIL_BYTES (8 * MIB)
#define MAX_RECORD_BYTES (16 * MIB)

struct builder {
	VECTOR(struct json_field) fields;
	struct arena texts;
	size_t bytes;
	struct json_record record;
};

struct level {
	bool is_array, is_event_list;
	uint32_t index;
	size_t path_length;
};

struct parser {
	json_record_taker *take;
	void *context;
	int error;
	const char *fault; /* a limit that was passed */
	struct builder top, event, *current;
	struct level levels[MAX_JSON_DEPTH];
	uint32_t depth, record_depth, arrays;
	char path[MAX_PATH];
	bool has_progressed;
	uint64_t bad_strings;
};

static int finish_record(struct parser *parser)
{
	struct builder *builder = parser->current;

	builder->record.fields = builder->fields.items;
	builder->record.count = builder->fields.count;
	builder->record.is_event = builder == &parser->event;
	parser->error = parser->take(parser->context, &builder->record);
	builder->fields.count = 0;
	builder->bytes = 0;
	builder->record = (struct json_record){ 0 };
	arena__reset(&builder->texts);
	return !parser->error;
}

static struct level *innermost(struct parser *parser)
{
	return parser->depth ? &parser->levels[parser->depth - 1] : NULL;
}

static void name_next_value(struct parser *parser)
{
	struct level *level = innermost(parser);

	parser->has_progressed = true;
	if (level && level->is_event_list)
		parser->path[0] = '\0';
	else if (level && level->is_array)
		snprintf(parser->path + level->path_length, MAX_PATH - level->path_length, "[%u]",
			 level->index++);
}

static int add_field(struct parser *parser, enum json_type type, const char *text, size_t size)
{
	struct builder *builder = parser->current;
	struct json_field field = { arena__strdup(&builder->texts, parser->path), NULL, type };
	char *copy = arena__alloc(&builder->texts, MIN(size, MAX_KEPT_TEXT) + 1);
	size_t kept = MIN(size, MAX_KEPT_TEXT);

	if (!field.key || !copy || vector__reserve(&builder->fields, 1)) {
		parser->error = log__out_of_memory();
		return 0;
	}
	field.text = memcpy(copy, text, kept);
	copy[kept] = '\0';
	for (char *nul = copy; (nul = memchr(nul, '\0', kept - (size_t)(nul - copy)));)
		*nul = ' ';
	if (type == JSON_STRING && kept == size && text__clean_size(copy) != size + 1)
		parser->bad_strings++;
	vector__append(&builder->fields, field);
	builder->bytes += sizeof(field) + strlen(field.key) + kept;
	if (builder->bytes > MAX_RECORD_BYTES)
		parser->fault = "an object holds more than 16 MiB, which is the limit";
	return !parser->fault;
}

static int on_value(struct parser *parser, enum json_type type, const char *text, size_t size)
{
	struct builder *builder = parser->current;

	name_next_value(parser);
	if (!parser->depth) {
		parser->fault = "there is more after the end of the trace";
		return 0;
	}
	if (innermost(parser)->is_event_list)
		return finish_record(parser);
	if ((parser->arrays && builder->bytes > ARRAYS_UNTIL_BYTES) ||
	    (parser->depth > parser->record_depth && builder->bytes > NESTED_UNTIL_BYTES)) {
		builder->record.is_cut = true;
		return 1;
	}
	return add_field(parser, type, text, size);
}

static int on_null(void *parser)
{
	return on_value(parser, JSON_NULL, "null", strlen("null"));
}

static int on_bool(void *parser, int value)
{
	return on_value(parser, JSON_BOOL, value ? "true" : "false",
			strlen(value ? "true" : "false"));
}

static int on_number(void *parser, const char *text, size_t size)
{
	return on_value(parser, JSON_NUMBER, text, size);
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
	return on_value(parser, JSON_STRING, (const char *)text, size);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
	struct parser *parser = context;
	size_t at = parser->levels[parser->depth - 1].path_length;

	parser->has_progressed = true;
	if (at && at + 1 < MAX_PATH)
		parser->path[at++] = '.';
	size = MIN(size, MAX_PATH - 1 - at);
	memcpy(parser->path + at, text, size);
	parser->path[at + size] = '\0';
	return 1;
}

/* Events are in a bare array, or under "traceEvents" of a top-level object. */
static bool is_at_event_list(const struct parser *parser)
{
	if (!parser->depth)
		return true;
	return parser->depth == 1 && parser->current == &parser->top &&
	       strcmp(parser->path, "traceEvents") == 0;
}

static int enter(struct parser *parser, bool is_array)
{
	struct level level = { .is_array = is_array };

	name_next_value(parser);
	if (parser->depth == MAX_JSON_DEPTH) {
		parser->fault = "it nests more than 1024 deep, which is the limit";
		return 0;
	}
	if (!parser->depth)
		parser->path[0] = '\0';
	level.is_event_list = is_array && is_at_event_list(parser);
	level.path_length = strlen(parser->path);
	parser->levels[parser->depth++] = level;
	if (is_array && !level.is_event_list)
		parser->arrays++;
	if (level.is_event_list) {
		parser->top.record.had_events = true;
		parser->current = &parser->event;
		parser->record_depth = parser->depth + 1;
	}
	return 1;
}

static int on_object(void *parser)
{
	return enter(parser, false);
}

static int on_array(void *parser)
{
	return enter(parser, true);
}

static int leave(void *context)
{
	struct parser *parser = context;
	struct level level = parser->levels[--parser->depth];

	parser->has_progressed = true;
	if (level.is_array && !level.is_event_list)
		parser->arrays--;
	if (level.is_event_list) {
		parser->current = &parser->top;
		parser->record_depth = 1;
	}
	return !parser->depth || innermost(parser)->is_event_list ? finish_record(parser) : 1;
}

static int report_fault(struct parser *parser, yajl_handle handle, const struct json_text *text)
{
	unsigned char *message = yajl_get_error(handle, 0, NULL, 0);
	const char *cause = message ? (char *)message : "bad JSON";
	size_t used = yajl_get_bytes_consumed(handle);
	char place[64];

	if (parser->fault)
		cause = parser->fault;
	json_text__locate(text, used, place);
	if (!parser->error)
		parser->error = log__fail(EBADMSG, "%s: %s: %.*s", text->stream->name, place,
					  (int)strcspn(cause, "\n"), cause);
	if (message)
		yajl_free_error(handle, message);
	return parser->error;
}

static int feed(struct parser *parser, yajl_handle handle, struct json_text *text)
{
	size_t size, stalled = 0;
	const uint8_t *block;
	int error;

	while (!(error = json_text__next(text, &block, &size)) && size) {
		parser->has_progressed = false;
		if (yajl_parse(handle, block, size) != yajl_status_ok)
			return report_fault(parser, handle, text);
		stalled = parser->has_progressed ? 0 : stalled + size;
		if (stalled > MAX_TOKEN_BYTES) {
			parser->fault = "a value is longer than 16 MiB, which is the limit";
			return report_fault(parser, handle, text);
		}
	}
	return error;
}

/* The format lets a bare array stop after any event, so that a tool never has to close it. */
static int finish_early(struct parser *parser, bool *is_torn)
{
	*is_torn |= parser->depth > 1 || (parser->depth && !parser->levels[0].is_event_list);
	parser->current = &parser->top;
	if (parser->top.record.had_events)
		finish_record(parser);
	return parser->error;
}

int json_records__read(struct stream *stream, json_record_taker *take, void *context,
		       struct json_flaws *flaws)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_bool,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = leave,
		.yajl_start_array = on_array,
		.yajl_end_array = leave,
	};
	CLEANUP(json_text__close) struct json_text text;
	AUTO_FREE struct parser *parser = calloc(1, sizeof(*parser));
	int error = json_text__open(&text, stream);
	yajl_handle handle = parser && !error ? yajl_alloc(&callbacks, NULL, parser) : NULL;

	if (!handle)
		return error ? error : log__out_of_memory();
	parser->take = take;
	parser->context = context;
	parser->current = &parser->top;
	parser->record_depth = 1;
	yajl_config(handle, yajl_allow_multiple_values, 1);
	yajl_config(handle, yajl_dont_validate_strings, 1);
	error = feed(parser, handle, &text);
	flaws->is_torn = stream->is_torn;
	if (!error)
		error = finish_early(parser, &flaws->is_torn);
	flaws->bad_strings = parser->bad_strings;
	yajl_free(handle);
	vector__free(&parser->top.fields);
	vector__free(&parser->event.fields);
	arena__free(&parser->top.texts);
	arena__free(&parser->event.texts);
	return error;
}

const char *json_record__get(const struct json_record *record, const char *key)
{
	for (size_t i = 0; i < record->count; i++) {
		const struct json_field *field = &record->fields[i];

		if (field->key[0] == key[0] && strcmp(field->key, key) == 0)
			return field->type == JSON_NULL ? NULL : field->text;
	}
	return NULL;
}
