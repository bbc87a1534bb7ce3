/* Looks up the arguments of a source's event by their keys. */
#pragma once

#include <string.h>

#include "model/event.h"

static inline const struct arg *source__arg(const struct source_event *source, const char *key)
{
	for (uint8_t i = 0; i < source->arg_count; i++)
		if (strcmp(source->args[i].key->text, key) == 0)
			return &source->args[i];
	return NULL;
}

/* 0 if it is missing, negative or no number. */
static inline uint64_t source__count(const struct source_event *source, const char *key)
{
	const struct arg *arg = source__arg(source, key);

	return arg && arg->type == ARG_INT && arg->number > 0 ? (uint64_t)arg->number : 0;
}

/* NULL if it is missing or a number. */
static inline const char *source__text(const struct source_event *source, const char *key)
{
	const struct arg *arg = source__arg(source, key);

	if (!arg || arg->type == ARG_INT)
		return NULL;
	return arg->type == ARG_TEXT ? arg->text : arg->name->text;
}

/* The end of a slice that was cut short. It points into `args`, and to what `begin` points to. */
static inline struct source_event source__unfinished_end(const struct source_event *begin,
							 struct arg reason,
							 struct arg args[MAX_ARGS])
{
	struct source_event end = *begin;

	/* An interrupt's end needs its number again. The end of a slice on a lane repeats nothing.
	 */
	end.arg_count = 0;
	for (; !begin->lane && end.arg_count < begin->arg_count && end.arg_count < MAX_ARGS - 1;
	     end.arg_count++)
		args[end.arg_count] = begin->args[end.arg_count];
	args[end.arg_count++] = reason;
	end.args = args;
	end.type = SOURCE_END;
	end.name = NULL;
	return end;
}
