/* The value of -f or --usdt: [BINARY:]WHAT[@ITEM,...] */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "records.h"

enum value_type {
	VALUE_NATURAL, /* 64 bits for a function; as declared for USDT */
	VALUE_I32,
	VALUE_U32,
	VALUE_I64,
	VALUE_TEXT,
};

struct arg_choice {
	char name[32];
	uint8_t position; /* from 1 */
	enum value_type type;
};

/* The strings point into `storage`. */
struct probe_spec {
	const char *text; /* as given */
	bool is_usdt;
	const char *binary;   /* or NULL */
	const char *provider; /* of USDT */
	const char *pattern;
	const char *end_name; /* of the USDT probe that closes a span, or NULL */
	bool entry_only;
	bool use_return_probe;
	bool wants_result;
	enum value_type result_type;
	uint8_t arg_count;
	struct arg_choice args[MAX_PROBE_ARGS];
	char storage[1024];
};

/* Prints what is wrong with it. */
int probe_spec__parse(const char *text, bool is_usdt, struct probe_spec *spec);

static inline const char *probe_spec__option(const struct probe_spec *spec)
{
	return spec->is_usdt ? "--usdt" : "-f";
}
