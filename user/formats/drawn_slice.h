/* A slice that a writer adds for viewers. No event stands for it, so weft never reads it back. */
#pragma once

#include "model/app.h"

#define MAX_DRAWN_NOTES 8
#define DRAWN_NAME_SIZE 256
#define STILL_OPEN UINT64_MAX

struct drawn_slice {
	uint64_t begin_ns, end_ns; /* or STILL_OPEN */
	const char *category;
	char name[DRAWN_NAME_SIZE];
	uint8_t note_count;
	struct app_arg notes[MAX_DRAWN_NOTES];
};

static inline void drawn_slice__add_text(struct drawn_slice *slice, const char *key,
					 const char *text)
{
	slice->notes[slice->note_count++] =
		(struct app_arg){ .key = key, .type = APP_ARG_TEXT, .text = text };
}

static inline void drawn_slice__add_number(struct drawn_slice *slice, const char *key,
					   int64_t number)
{
	slice->notes[slice->note_count++] =
		(struct app_arg){ .key = key, .type = APP_ARG_INT, .number = number };
}
