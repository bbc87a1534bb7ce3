/* Streams a JSON file as flat records: each item of its event list, and each top-level object. */
#pragma once

#include "base/stream.h"
#include "formats/json/number.h"

#define MAX_JSON_DEPTH 1024

enum json_type {
	JSON_STRING,
	JSON_NUMBER,
	JSON_BOOL,
	JSON_NULL,
};

/* A nested value's key is its path, as in args.shape[0]. */
struct json_field {
	const char *key, *text;
	enum json_type type;
};

struct json_record {
	const struct json_field *fields;
	size_t count;
	bool is_event;	 /* an item of "traceEvents" or of a bare array */
	bool had_events; /* a top-level object with "traceEvents" */
	bool is_cut;	 /* it was too big, and lacks some nested fields */
};

typedef int json_record_taker(void *context, const struct json_record *record);

struct json_flaws {
	bool is_torn;
	uint64_t bad_strings; /* that are not UTF-8 */
};

/* Prints any failure, with its place. A file that stops early is no failure. */
int json_records__read(struct stream *stream, json_record_taker *take, void *context,
		       struct json_flaws *flaws);

/* The text of a field that is not null, or NULL. */
const char *json_record__get(const struct json_record *record, const char *key);
