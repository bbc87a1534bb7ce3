/* One syscall of a trace, put together from its slice's begin and end. */
#pragma once

#include "model/event.h"
#include "model/signature.h"

struct printed_call {
	const char *name; /* without "sys_" */
	enum call_abi abi;
	struct signature signature;
	const char *host, *thread;
	uint32_t pid, tid;
	uint64_t start_ns, since_start_ns, duration_ns;
	const char *unfinished; /* why it has no end, or NULL */
	uint64_t known;		/* a bit for each of `args` that is set */
	const struct arg *args[KNOWN_NAME_COUNT];
};

_Static_assert(KNOWN_NAME_COUNT <= 64, "a call has a bit for each known name");

static inline void printed_call__take_args(struct printed_call *call, const struct event *event)
{
	for (uint8_t i = 0; i < event->slice.arg_count; i++) {
		const struct arg *arg = &event->slice.args[i];

		if (arg->key->id < KNOWN_NAME_COUNT) {
			call->args[arg->key->id] = arg;
			call->known |= 1ULL << arg->key->id;
		}
	}
}

static inline bool printed_call__has(const struct printed_call *call, enum known_name key)
{
	return call->known >> key & 1;
}

/* Returns whether the call has such a number. */
static inline bool printed_call__number(const struct printed_call *call, enum known_name key,
					int64_t *number)
{
	if (!printed_call__has(call, key) || call->args[key]->type != ARG_INT)
		return false;
	*number = call->args[key]->number;
	return true;
}

/* NULL if the call has no such text. */
static inline const char *printed_call__text(const struct printed_call *call, enum known_name key)
{
	if (!printed_call__has(call, key) || call->args[key]->type == ARG_INT)
		return NULL;
	return call->args[key]->type == ARG_TEXT ? call->args[key]->text
						 : call->args[key]->name->text;
}

#define MAX_ERRNO 4095

/* The errno that it failed with, or 0. */
static inline int64_t printed_call__error(const struct printed_call *call)
{
	int64_t result = 0;

	printed_call__number(call, NAME_RET, &result);
	return result < 0 && result >= -MAX_ERRNO ? -result : 0;
}
